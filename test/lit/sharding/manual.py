# RUN: %python %s cpu
# RUN: %if cuda %{ %python %s gpu %}
"""shard_map, pmap and StableHLO's collectives, against JAX on eight devices or NumPy."""

import sys

import jax
import jax.numpy as jnp
import numpy as np
from harness import run
from jax import lax
from jax.sharding import PartitionSpec as P
from meshes import check, check_with_jax, constrain, export, make_mesh

random = np.random.default_rng(0)
X = random.uniform(-1, 1, (48, 24)).astype(np.float32)


def collectives(x, axes):
    count = lax.axis_size(axes)
    ring = [(i, (i + 1) % count) for i in range(count)]
    whole = (x * 50).astype(jnp.int8)
    spoiled = jnp.where(lax.axis_index(axes) == 1, jnp.log(x), x)
    return [
        lax.psum(x, axes),
        lax.psum(whole, axes),
        lax.psum(x + 1j * x[::-1], axes),
        lax.pmax(x, axes),
        lax.pmin(whole.astype(jnp.uint32), axes),
        lax.pmax(x > 0.9, axes),
        lax.all_gather(spoiled, axes, axis=1, tiled=True),
        lax.psum_scatter(x, axes, scatter_dimension=1, tiled=True),
        lax.all_to_all(whole, axes, 1, 0, tiled=True),
        lax.ppermute(x, axes, ring),
        lax.ppermute(x, axes, [(0, count - 1), (1, 1)][: count - 1]),
        lax.fori_loop(0, 3, lambda _, x: lax.ppermute(x, axes, ring) / 2 + lax.pmean(x, axes), x),
        lax.while_loop(lambda x: lax.psum(abs(x).sum(), axes) < 1e4, lambda x: 2 * x, x),
        lax.cond(lax.axis_index(axes) == 0, jnp.sin, jnp.cos, x),
    ]


def manually(function, mesh, spec, **options):
    return jax.shard_map(
        function, mesh=mesh, in_specs=spec, out_specs=spec, check_vma=False, **options
    )


grid, odd = make_mesh(x=2, y=4), make_mesh(x=3, y=2)
CASES = [
    (grid, "x"),
    (grid, "y"),
    (grid, ("y", "x")),
    (odd, "x"),
    (make_mesh([5, 2, 7, 0, 1, 3, 6, 4], x=2, y=4), "y"),
]
for is_shardy in (True, False):
    jax.config.update("jax_use_shardy_partitioner", is_shardy)
    for mesh, axes in CASES if is_shardy and sys.argv[1] == "cpu" else CASES[2:4]:
        function = manually(lambda x, axes=axes: collectives(x, axes), mesh, P(("x", "y")))
        check_with_jax(jax.jit(function), X)

    # Manual along one axis, and left to the compiler along the other.
    inner = manually(lambda x: lax.psum(x @ x.T, "x"), grid, P("x"), axis_names={"x"})
    function = jax.jit(lambda x, inner=inner: inner(constrain(x, grid, "x", "y")).sum(1))
    check_with_jax(function, X, tolerance=1e-4)
jax.config.update("jax_use_shardy_partitioner", True)

groups = [[0, 5, 3, 6], [7, 1, 2, 4]]
mapped = jax.pmap(
    lambda x: [
        lax.psum(x, "i", axis_index_groups=groups),
        lax.all_gather(x, "i", axis_index_groups=groups),
        lax.all_to_all(x[:4], "i", 0, 1, axis_index_groups=groups),
        x * lax.axis_index("i"),
    ],
    "i",
)
stack = X.reshape(8, 6, 24)
check(export(jax.jit(mapped), stack), [stack], mapped(stack))

# Each device's own program, whose tensors are stacked: two replicas of two partitions.
SUM = """({ ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32> })"""
CHANNEL = "channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>"
T = "(tensor<3xf32>) -> tensor<3xf32>"
text = f"""module attributes {{mhlo.num_replicas = 2 : i32, mhlo.num_partitions = 2 : i32}} {{
func.func @main(%x: tensor<3xf32>) -> ({"tensor<3xf32>, " * 4} tensor<ui32>, tensor<ui32>) {{
  %0 = "stablehlo.all_reduce"(%x) {SUM} {{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}} : {T}
  %1 = "stablehlo.all_reduce"(%x) {SUM} {{
      replica_groups = dense<[[0], [1]]> : tensor<2x1xi64>, {CHANNEL}}} : {T}
  %2 = "stablehlo.all_reduce"(%x) {SUM} {{
      replica_groups = dense<[[0, 3, 1], [2, -1, -1]]> : tensor<2x3xi64>,
      use_global_device_ids, {CHANNEL}}} : {T}
  %3 = "stablehlo.collective_broadcast"(%x) {{
      replica_groups = dense<[[1, 0]]> : tensor<1x2xi64>, {CHANNEL}}} : {T}
  %4 = stablehlo.replica_id : tensor<ui32>
  %5 = stablehlo.partition_id : tensor<ui32>
  return %0, %1, %2, %3, %4, %5 : {"tensor<3xf32>, " * 4} tensor<ui32>, tensor<ui32>
}} }}"""
a, b, c, d = x = X[:4, :3]
expected = [
    [a + c, b + d] * 2,
    [a + b] * 2 + [c + d] * 2,
    [a + b + d] * 2 + [c, a + b + d],
    [b, b, d, d],
]
check(text, [x], [*map(np.array, expected), np.uint32([0, 0, 1, 1]), np.uint32([0, 1, 0, 1])])

# A maximum keeps NaN, from whichever device.
largest = export(jax.jit(manually(lambda x: lax.pmax(x, "y"), grid, P(("x", "y")))), X[:8, :3])
x = np.float32([[-0.0, 1, -np.inf], [0, -np.nan, -2], [-1, 3, -3], [-0.0, np.inf, -4]] * 2)
result = run(largest, x, simulator=["--gpus", "8"])[0]
np.testing.assert_array_equal(result, [[0, np.nan, -2]] * 8)
assert not np.signbit(result[:, 0]).any()
