"""Attention that cuDNN has a plan for is one call of it, and the same in our kernel."""

# REQUIRES: cuda
# RUN: %python %s gpu

import numpy as np
from harness import check, tensor

rng = np.random.default_rng(0)


def attend(dtype, group, hidden, bias_shape, tolerance, padding=None):
    """Keys and values are the two halves of one array, and `group` heads share each.

    A causal mask puts `hidden` in place of a score. `padding` is the bias of the first five keys.
    """
    batch, heads, queries, keys, depth = 2, 2, 24, 40, 16
    q = rng.standard_normal((batch, queries, heads, group, depth)).astype(dtype)
    kv = rng.standard_normal((batch, keys, 2 * heads, depth)).astype(dtype)
    bias = rng.standard_normal(bias_shape).astype(np.float32)
    if padding is not None:
        bias[..., :5] = padding
    scores = np.einsum("bqhgd,bkhd->bhgqk", q, kv[:, :, :heads], dtype=np.float32) / 4 + bias
    is_causal = hidden is not None
    if is_causal:
        scores = np.where(np.tri(queries, keys, dtype=bool), scores, np.float32(hidden))
    weights = np.exp(scores - scores.max(-1, keepdims=True), dtype=float)
    weights /= weights.sum(-1, keepdims=True)
    expected = np.einsum("bhgqk,bkhd->bqhgd", weights, kv[:, :, heads:]).astype(dtype)

    shape = (batch, heads, queries, group, keys)
    wide, rows = tensor(shape, np.float32), tensor(shape[:-1], np.float32)
    half, narrow = tensor((batch, keys, heads, depth), dtype), tensor(shape, dtype)
    counts, flags = tensor(shape, np.int32), tensor(shape, np.bool_)
    mixed = tensor((batch, heads, queries, group, depth), dtype)

    def take(first):
        limits = f"0:{batch}, 0:{keys}, {first}:{first + heads}, 0:{depth}"
        return f"stablehlo.slice %arg1 [{limits}] : ($arg1) -> {half}"

    def spread(name, op, value, init):
        return f"""{name}0 = stablehlo.constant dense<{init}> : tensor<f32>
          {name}1 = stablehlo.reduce({value} init: {name}0) applies stablehlo.{op}
              across dimensions = [4] : ({wide}, tensor<f32>) -> {rows}
          {name} = stablehlo.broadcast_in_dim {name}1, dims = [0, 1, 2, 3] : ({rows}) -> {wide}"""

    body = f"""%k = {take(0)}
      %v = {take(heads)}
      %s = stablehlo.dot_general %arg0, %k, batching_dims = [0, 2] x [0, 2],
          contracting_dims = [4] x [3] : ($arg0, {half}) -> {wide}
      %four = stablehlo.constant dense<4.0> : {wide}
      %scaled = stablehlo.divide %s, %four : {wide}
      %bias = stablehlo.broadcast_in_dim %arg2, dims = [0, 1, 3, 2, 4] : ($arg2) -> {wide}
      %biased = stablehlo.add %bias, %scaled : {wide}
      %i = stablehlo.iota dim = 2 : {counts}
      %j = stablehlo.iota dim = 4 : {counts}
      %seen = stablehlo.compare LE, %j, %i : ({counts}, {counts}) -> {flags}
      %hidden = stablehlo.constant dense<{np.float32(hidden or 0).view(np.uint32):#010x}> : {wide}
      %masked = stablehlo.select %seen, %biased, %hidden : {flags}, {wide}
      {spread("%max", "maximum", "%masked" if is_causal else "%biased", "0xFF800000")}
      %shifted = stablehlo.subtract {"%masked" if is_causal else "%biased"}, %max : {wide}
      %e = stablehlo.exponential %shifted : {wide}
      {spread("%sum", "add", "%e", "0.0")}
      %p = stablehlo.divide %e, %sum : {wide}
      %narrow = stablehlo.convert %p : ({wide}) -> {narrow}
      %o = stablehlo.dot_general %narrow, %v, batching_dims = [0, 1] x [0, 2],
          contracting_dims = [4] x [1] : ({narrow}, {half}) -> {mixed}
      %out0 = stablehlo.transpose %o, dims = [0, 2, 1, 3, 4] : ({mixed}) -> $out0"""
    check(body, [q, kv, bias], [expected], atol=tolerance, flags=["--libraries", "never"])
    stats = {}
    check(body, [q, kv, bias], [expected], atol=tolerance, stats=stats)
    return stats["library_calls"]


assert attend(np.float16, 3, -np.inf, (1, 2, 3, 24, 40), 2e-3) == {"cudnnBackendExecute": 1}
assert attend(np.float16, 1, None, (2, 1, 1, 1, 40), 2e-3) == {"cudnnBackendExecute": 1}
# With padding on the left, the first queries see nothing but padding and later keys.
LOWEST = np.finfo(np.float32).min
for hidden, padding in (LOWEST, LOWEST), (-1e9, LOWEST), (LOWEST, -1e9), (-np.inf, LOWEST):
    calls = attend(np.float16, 1, hidden, (2, 1, 1, 1, 40), 2e-3, padding)
    assert calls == ({"cudnnBackendExecute": 1} if hidden == -np.inf else {})
assert attend(np.float32, 1, -np.inf, (1, 2, 1, 24, 40), 1e-5) == {}
