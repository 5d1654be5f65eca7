"""Exports all-MiniLM-L6-v2, from 128 tokens to a sentence's embedding."""

from __future__ import annotations

import torch
from transformers import AutoModel, AutoTokenizer

from common import export_module, make_folder

NAME = "sentence-transformers/all-MiniLM-L6-v2"
SENTENCE = "A compiler turns a saved graph into an ordinary library."


class Embedder(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(NAME, attn_implementation="eager")

    def forward(self, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        weights = mask.float()
        hidden = self.encoder.embeddings(tokens)
        bias = (1 - weights)[:, None, None] * torch.finfo(torch.float32).min
        hidden = self.encoder.encoder(hidden, bias).last_hidden_state
        mean = (hidden * weights[..., None]).sum(1) / weights.sum(1, keepdim=True)
        return torch.nn.functional.normalize(mean)


def main() -> None:
    tokenizer = AutoTokenizer.from_pretrained(NAME)
    batch = tokenizer([SENTENCE], padding="max_length", max_length=128, return_tensors="pt")
    inputs = batch["input_ids"].int(), batch["attention_mask"].int()
    export_module(Embedder(), inputs, make_folder())


if __name__ == "__main__":
    main()
