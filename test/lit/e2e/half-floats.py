"""Conversions of f16 and bf16 give the same bits on every target, for every value."""
# RUN: %python %s cpu
# RUN: %if cuda %{ %python %s gpu %}

import ml_dtypes
import numpy as np
from harness import function, run, tensor, type_of

np.seterr(all="ignore")
EVERY = np.arange(1 << 16, dtype=np.uint16)


def expect_bits(body, inputs, expected, nans_may_differ=False):
    results = run(function(inputs, expected, body), *inputs)
    for actual, wanted in zip(results, expected, strict=True):
        bits = f"u{wanted.itemsize}"
        is_wrong = actual.view(bits) != wanted.view(bits)
        if nans_may_differ:
            is_wrong &= ~(np.isnan(actual.view(wanted.dtype)) & np.isnan(wanted))
        assert not is_wrong.any(), (body, np.flatnonzero(is_wrong)[:5])


def widen(x, fraction):
    """By NumPy, but a NaN keeps its sign and payload, which need not be quiet."""
    bits = x.view(np.uint16).astype(np.uint32)
    nan = bits >> 15 << 31 | 0x7F800000 | (bits & (1 << fraction) - 1) << 23 - fraction
    return np.where(np.isnan(x), nan, x.astype(np.float32).view(np.uint32)).view(np.float32)


def narrow(x, dtype, fraction):
    """The same the other way. A NaN with no payload left becomes the quiet one."""
    bits = x.view(np.uint32)
    payload = (bits & 0x7FFFFF) >> 23 - fraction
    infinity = 0x7FFF >> fraction << fraction
    nan = bits >> 31 << 15 | infinity | np.where(payload, payload, 1 << fraction - 1)
    return np.where(np.isnan(x), nan, x.astype(dtype).view(np.uint16)).astype(np.uint16).view(dtype)


def convert(source, result):
    return f"%out0 = stablehlo.convert %arg0 : ({type_of(source)}) -> {type_of(result)}"


for dtype, fraction in (np.float16, 10), (ml_dtypes.bfloat16, 7):
    every = EVERY.view(dtype)
    wide = widen(every, fraction)
    expect_bits(convert(every, wide), [every], [wide])

    # Each value, the tie between it and the next, and the neighbours of both in f32. An odd count
    # takes the scalar instructions.
    spacing = np.abs(np.diff(wide.astype(np.float64), append=np.nan))
    spacing = np.where(np.isinf(spacing), np.roll(spacing, 1), spacing)
    ties = (wide + np.copysign(spacing / 2, wide)).astype(np.float32)
    centres = np.concatenate([wide, ties]).view(np.uint32)
    boundaries = np.concatenate([centres - 1, centres, centres + 1]).view(np.float32)
    for x in boundaries, boundaries[::7][:50_001]:
        rounded = narrow(x, dtype, fraction)
        expect_bits(convert(x, rounded), [x], [rounded])

    # A value that is only moved keeps its bits, and arithmetic rounds once for each op.
    other, chosen = np.random.default_rng(5).permutation(every), EVERY % 3 == 0
    half, mask = type_of(every), tensor(every.shape, np.bool_)
    selected = np.where(chosen, EVERY, other.view(np.uint16)).view(dtype)
    body = f"%out0 = stablehlo.select %arg0, %arg1, %arg2 : {mask}, {half}"
    expect_bits(body, [chosen, every, other], [selected])
    body = f"""%out0 = stablehlo.multiply %arg0, %arg1 : {half}
        %out1 = stablehlo.add %out0, %arg0 : {half}
        %out2 = stablehlo.divide %out1, %arg1 : {half}"""
    product = every * other
    expected = [product, product + every, (product + every) / other]
    expect_bits(body, [every, other], expected, nans_may_differ=True)
