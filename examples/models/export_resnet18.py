"""Exports ResNet-18, from a normalised 224x224 image to the scores of 1000 ImageNet classes."""

from __future__ import annotations

import timm
import torch

from common import export_module, make_folder


def main() -> None:
    model = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True)
    image = torch.randn(1, 3, 224, 224, generator=torch.Generator().manual_seed(0))
    export_module(model, [image], make_folder())


if __name__ == "__main__":
    main()
