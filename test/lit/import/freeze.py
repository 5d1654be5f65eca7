# RUN: %python %s cpu
"""--freeze reads safetensors, and its arrays give the sizes that an export leaves open."""

import json
import struct
import tempfile
from pathlib import Path

import ml_dtypes
import numpy as np
from harness import assert_close, run

MODEL = """
func.func @main(%x: tensor<?xf32> loc("x"), %w: tensor<?xbf16> loc("layer.weight"),
                %keep: tensor<?xi1> loc("keep")) -> tensor<?xf32> {
  %0 = stablehlo.convert %w : (tensor<?xbf16>) -> tensor<?xf32>
  %1 = stablehlo.select %keep, %x, %0 : tensor<?xi1>, tensor<?xf32>
  return %1 : tensor<?xf32>
}"""


def to_safetensors(arrays):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, (dtype, array) in arrays.items():
        offsets = [len(data), len(data) + array.nbytes]
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": offsets}
        data += array.tobytes()
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


# Large constants are borrowed from the file, at any alignment, and small ones copied.
for size in [5, 70_001]:
    random = np.random.default_rng(size)
    x = random.normal(size=size).astype(np.float32)
    w = random.normal(size=size).astype(ml_dtypes.bfloat16)
    keep = np.arange(size) % 3 == 1
    with tempfile.TemporaryDirectory() as scratch:
        weights = Path(scratch, "weights.safetensors")
        weights.write_bytes(to_safetensors({"keep": ("BOOL", keep), "layer.weight": ("BF16", w)}))
        (result,) = run(MODEL, x, flags=["--freeze", weights])
    assert_close(result, np.where(keep, x, w.astype(np.float32)))
