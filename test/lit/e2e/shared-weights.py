"""Eight sessions take under a tenth more for weights than one, each from a load of its own."""

# RUN: rm -rf %t && mkdir %t && cd %t && %python %s %build/lib/libhloc_runtime.so cpu
# RUN: %if cuda %{ hloc-gpusim %python %s %build/lib/libhloc_runtime.so gpu:0 %}

import ctypes
import re
import sys
from pathlib import Path

import numpy as np
from harness import command

runtime, device = ctypes.CDLL(sys.argv[1]), sys.argv[2]
weight = np.random.default_rng(0).integers(-2, 3, (1024, 8192)).astype(np.float32)
np.savez("weight.npz", arg1=weight)
Path("m.mlir").write_text("""!w = tensor<1024x8192xf32>
func.func @main(%x: tensor<1x1024xf32>, %w: !w) -> tensor<1x8192xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
      : (tensor<1x1024xf32>, !w) -> tensor<1x8192xf32>
  return %y : tensor<1x8192xf32>
}""")
target = "cpu" if device == "cpu" else "cuda"
command("hloc", "m.mlir", "--freeze", "weight.npz", "--target", target, "-o", "m.so")


def describe(array):
    """As an hloc_buffer on the host."""
    return (ctypes.c_uint64 * 7)(array.ctypes.data, array.nbytes)


def open_and_run():
    model, session, one = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_size_t(1)
    x, y = np.ones(1024, np.float32), np.zeros(8192, np.float32)
    assert not runtime.hloc_model_load(b"m.so", None, ctypes.byref(model))
    assert not runtime.hloc_session_create(model, None, ctypes.byref(session))
    assert not runtime.hloc_session_run(session, None, describe(x), one, describe(y), one)
    np.testing.assert_array_equal(y, weight.sum(axis=0))


def count_bytes():
    if device == "cpu":
        return 1024 * int(re.search(r"VmRSS:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    assert not driver.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total))
    return total.value - free.value


if device != "cpu":
    driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    assert not driver.cuInit(0) and not driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    assert not driver.cuCtxPushCurrent_v2(context)
before = count_bytes()
open_and_run()
first = count_bytes() - before
for _ in range(7):
    open_and_run()
added = count_bytes() - before - first
print(f"{first} bytes for one session, and {added} for seven more")
assert first >= weight.nbytes and added < weight.nbytes / 10
