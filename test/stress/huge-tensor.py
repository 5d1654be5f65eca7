"""Tensors of more than 2^31 elements. Takes 7 GB of memory and as much of disk."""

import tempfile
from pathlib import Path

import numpy as np
from harness import command

ROWS, COLUMNS = 32771, 65599
assert (ROWS - 9) * COLUMNS > 2**31
MODEL = f"""
!x = tensor<{ROWS}x{COLUMNS}xi8>
!flat = tensor<{ROWS * COLUMNS}xi8>
!turned = tensor<{COLUMNS}x{ROWS}xi8>
func.func @main(%x: !x, %at: tensor<i64>)
    -> (!turned, tensor<{ROWS}xi8>, tensor<i8>, tensor<5xi8>) {{
  %zero = stablehlo.constant dense<0> : tensor<i8>
  %square = stablehlo.multiply %x, %x : !x
  %turned = stablehlo.transpose %square, dims = [1, 0] : (!x) -> !turned
  %rows = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1]
      : (!x, tensor<i8>) -> tensor<{ROWS}xi8>
  %flat = stablehlo.reshape %x : (!x) -> !flat
  %all = stablehlo.reduce(%flat init: %zero) applies stablehlo.add across dimensions = [0]
      : (!flat, tensor<i8>) -> tensor<i8>
  %some = stablehlo.dynamic_slice %flat, %at, sizes = [5] : (!flat, tensor<i64>) -> tensor<5xi8>
  return %turned, %rows, %all, %some : !turned, tensor<{ROWS}xi8>, tensor<i8>, tensor<5xi8>
}}"""

x = np.random.default_rng(0).integers(-128, 128, (ROWS, COLUMNS), np.int8)
at = np.int64(2**31 + 12345)
with tempfile.TemporaryDirectory() as scratch:
    given, results = Path(scratch, "in.npz"), Path(scratch, "out.npz")
    np.savez(given, arg0=x, arg1=at)
    command("hloc", "run", "-", "--inputs", given, "--outputs", results, stdin=MODEL.encode())
    turned, rows, total, some = np.load(results).values()

np.testing.assert_array_equal(rows, x.sum(1, dtype=np.int8))
np.testing.assert_array_equal(total, x.sum(dtype=np.int8))
np.testing.assert_array_equal(some, x.ravel()[at : at + 5])
for start in range(0, COLUMNS, 256):
    band = x[:, start : start + 256].copy()
    assert np.array_equal(turned[start : start + 256], (band * band).T), start
print(f"{x.size} elements are right")
