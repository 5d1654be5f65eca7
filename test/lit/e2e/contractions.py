# Matrix products and convolutions, against NumPy.
# RUN: %python %s cpu
# RUN: %python %s reference
# RUN: %if cuda %{ %python %s gpu %}

import sys

import numpy as np
from harness import check
from numpy.lib.stride_tricks import sliding_window_view

rng = np.random.default_rng(0)
is_fast = sys.argv[1] == "cpu"


def ints(*shape, dtype=np.float32):
    """Small whole numbers, whose sums are exact in any order."""
    return rng.integers(-4, 5, shape).astype(dtype)


def dot(spec, a, b, flags=()):
    (left, right), out = spec.split("->")[0].split(","), spec.split("->")[1]
    shared = [name for name in left if name in right]

    def pair(names):
        return " x ".join(str([side.index(name) for name in names]) for side in (left, right))

    check(
        f"%out0 = stablehlo.dot_general %arg0, %arg1,"
        f" batching_dims = {pair([name for name in shared if name in out])},"
        f" contracting_dims = {pair([name for name in shared if name not in out])}"
        " : ($arg0, $arg1) -> $out0",
        [a, b],
        [np.einsum(spec, a, b)],
        flags=flags,
    )


dot("mk,kn->mn", ints(13, 37), ints(37, 71))
dot("km,nk->mn", ints(19, 23, dtype=np.float64), ints(18, 19, dtype=np.float64))
dot("bmk,bnk->bmn", ints(3, 9, 20, dtype=np.int32), ints(3, 17, 20, dtype=np.int32))
dot("mk,k->m", ints(33, 130), ints(130))
dot("k,kn->n", ints(130), ints(130, 33))
dot("kb,kb->b", ints(40, 33), ints(40, 33))
dot("mjk,kjn->mn", ints(7, 3, 5, dtype=np.complex64), ints(5, 3, 11, dtype=np.complex64) * 1j)
if is_fast:
    # Panels too deep for the cache, on each width of vector.
    for level in ("cpu", "cpu:x86-64"):
        dot("mk,kn->mn", ints(203, 9001), ints(9001, 70), flags=["--target", level])


def convolve(x, w, strides, padding, dilation, groups):
    """NHWC and HWIO."""
    padded = np.pad(x, [(0, 0), *padding, (0, 0)])
    span = [(size - 1) * dilation + 1 for size in w.shape[:2]]
    windows = sliding_window_view(padded, span, (1, 2))
    windows = windows[:, :: strides[0], :: strides[1], :, ::dilation, ::dilation]
    pairs = zip(np.split(windows, groups, 3), np.split(w, groups, 3))
    return np.concatenate([np.einsum("nhwcij,ijco->nhwo", *pair) for pair in pairs], 3)


for shape, kernel, strides, padding, dilation, groups in [
    ((2, 9, 8, 5), (3, 3, 5, 18), [1, 1], [[1, 1], [1, 1]], 1, 1),
    ((1, 11, 12, 3), (5, 2, 3, 7), [2, 3], [[2, 0], [0, 1]], 2, 1),
    ((2, 7, 7, 6), (2, 3, 2, 12), [1, 2], [[0, 0], [1, 1]], 1, 3),
    ((1, 8, 9, 20), (3, 3, 1, 20), [1, 1], [[1, 1], [1, 1]], 1, 20),
]:
    x, w = ints(*shape), ints(*kernel)
    y = convolve(x, w, strides, padding, dilation, groups)
    for layouts, first, second in [
        ("[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]", (0, 1, 2, 3), (0, 1, 2, 3)),
        ("[b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1]", (0, 3, 1, 2), (3, 2, 0, 1)),
    ]:
        check(
            f"%out0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = {layouts}, window ="
            f" {{stride = {strides}, pad = {padding}, rhs_dilate = {[dilation] * 2}}}"
            f" {{batch_group_count = 1 : i64, feature_group_count = {groups} : i64}}"
            " : ($arg0, $arg1) -> $out0",
            [x.transpose(first), w.transpose(second)],
            [y.transpose(first)],
        )
