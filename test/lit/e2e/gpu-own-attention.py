"""Attention in a GPU's own kernel, in its several spellings, against NumPy."""

# REQUIRES: cuda
# RUN: %python %s gpu

import ml_dtypes
import numpy as np
from harness import assert_close, function, run, tensor, type_of

rng = np.random.default_rng(0)
bf16 = ml_dtypes.bfloat16
TOLERANCES = {bf16: 2e-2, np.float16: 3e-3, np.float32: 1e-5, np.float64: 1e-12}
np.seterr(invalid="ignore", divide="ignore")


def draw(dtype, queries, keys, depth=32, features=32, heads=2):
    shapes = (queries, depth), (keys, depth), (keys, features)
    return [(rng.standard_normal((heads, *shape)) / 2).astype(dtype) for shape in shapes]


def attend(q, k, v, mask=None, hidden=-np.inf, spelling="plain", flags=(), tolerance=None):
    """Scores are capped by a tanh. With no mask it is causal. Gives the simulator's counts."""
    wide = np.float64 if q.dtype == np.float64 else np.float32
    shape = (*q.shape[:2], k.shape[1])
    seen = np.tri(*shape[1:], dtype=bool) if mask is None else mask
    scores = np.tanh(q.astype(float) @ k.astype(float).swapaxes(1, 2))
    scores = np.where(seen, scores, hidden)
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    weights /= weights.sum(-1, keepdims=True)
    if spelling == "where":
        weights = np.where(seen, weights, 0)
    expected = np.einsum("hqk,hkf->hqf", weights, v.astype(float)).astype(wide)

    all_, rows, scalar = (tensor(each, wide) for each in (shape, shape[:2], ()))
    narrow, truths, counts = (tensor(shape, each) for each in (q.dtype, np.bool_, np.int32))
    out = type_of(expected)

    def constant(value, type_):
        bits = wide(value).view(f"u{wide(0).itemsize}")
        return f"stablehlo.constant dense<{bits:#x}> : {type_}"

    def reduce(name, op, value, init):
        return f"""{name}0 = {constant(init, scalar)}
          {name}1 = stablehlo.reduce({value} init: {name}0) applies stablehlo.{op}
              across dimensions = [2] : ({all_}, {scalar}) -> {rows}
          {name} = stablehlo.broadcast_in_dim {name}1, dims = [0, 1] : ({rows}) -> {all_}"""

    def mix(name):
        return f"""%narrow = stablehlo.convert %p : ({all_}) -> {narrow}
          {name} = stablehlo.dot_general %narrow, %arg2, batching_dims = [0] x [0],
              contracting_dims = [2] x [1] : ({narrow}, {type_of(v)}) -> {out}"""

    see = (
        f"""%i = stablehlo.iota dim = 1 : {counts}
          %j = stablehlo.iota dim = 2 : {counts}
          %seen = stablehlo.compare GE, %i, %j : ({counts}, {counts}) -> {truths}"""
        if mask is None
        else f"""%seen = stablehlo.broadcast_in_dim %arg3, dims = [1, 2]
          : ({type_of(mask)}) -> {truths}"""
    )
    endings = {
        "plain": f"""{reduce("%sum", "add", "%e", 0)}
          %p = stablehlo.divide %e, %sum : {all_}
          {mix("%out0")}""",
        "reciprocal": f"""{reduce("%sum", "add", "%e", 0)}
          %one = {constant(1, all_)}
          %factor = stablehlo.divide %one, %sum : {all_}
          %p = stablehlo.multiply %factor, %e : {all_}
          {mix("%out0")}""",
        "where": f"""%zero = {constant(0, all_)}
          %kept = stablehlo.select %seen, %e, %zero : {truths}, {all_}
          {reduce("%sum", "add", "%kept", 0)}
          %share = stablehlo.divide %e, %sum : {all_}
          %p = stablehlo.select %seen, %share, %zero : {truths}, {all_}
          {mix("%out0")}""",
        "late": f"""{reduce("%sum", "add", "%e", 0)}
          %p = stablehlo.convert %e : {all_}
          {mix("%mixed")}
          %total = stablehlo.broadcast_in_dim %sum1, dims = [0, 1] : ({rows}) -> {out}
          %out0 = stablehlo.divide %mixed, %total : {out}""",
    }
    body = f"""%s = stablehlo.dot_general %arg0, %arg1, batching_dims = [0] x [0],
          contracting_dims = [2] x [2] : ({type_of(q)}, {type_of(k)}) -> {all_}
      %capped = stablehlo.tanh %s : {all_}
      {see}
      %hidden = {constant(hidden, all_)}
      %masked = stablehlo.select %seen, %capped, %hidden : {truths}, {all_}
      {reduce("%max", "maximum", "%masked", -np.inf)}
      %shifted = stablehlo.subtract %masked, %max : {all_}
      %e = stablehlo.exponential %shifted : {all_}
      {endings[spelling]}"""
    inputs, stats = [q, k, v] + [mask] * (mask is not None), {}
    (result,) = run(function(inputs, [expected], body), *inputs, flags=flags, stats=stats)
    assert_close(result, expected, atol=tolerance or TOLERANCES[q.dtype.type])
    assert not stats["library_calls"]
    (kernel,) = (each for each in stats["kernels"] if each["name"].startswith("attention"))
    return kernel


for dtype in TOLERANCES:
    # Sizes that fit no vector. One row sees nothing, and is NaN.
    mask = rng.random((37, 45)) < 0.5
    mask[3] = False
    attend(*draw(dtype, 37, 45, depth=21, features=13), mask)
    # Decoding from a cache that is half full: several blocks share each head's keys.
    kernel = attend(*draw(dtype, 1, 1100), np.arange(1100)[None] < 500)
    assert kernel["grid"][0] >= 16

for spelling in "reciprocal", "where", "late":
    attend(*draw(np.float32, 37, 45), mask, spelling=spelling)
attend(*draw(np.float32, 37, 45), mask, flags=["--matmul-precision", "tf32"], tolerance=2e-3)
# With a finite value in the mask, a row that sees nothing weighs all keys alike.
attend(*draw(bf16, 37, 45, depth=80, features=96), mask, hidden=-1e30)

q, k, v = draw(bf16, 600, 600, heads=1)
masked = attend(q, k, v, np.tri(600, dtype=bool))
assert masked["bank_conflicts"] == 0
# A causal mask spares the later keys. But a NaN among their values spoils its feature, as 0 times
# NaN does, and a mask value that does not vanish gives them weight.
causal = attend(q, k, v)["global_bytes"]
spoiled = v.copy()
spoiled[0, -1, 5] = np.nan
assert causal < 0.7 * attend(q, k, spoiled)["global_bytes"]
assert causal < 0.7 * attend(q, k, v, hidden=-2)["global_bytes"]
