# RUN: %python %s cpu
# RUN: %if cuda %{ %python %s gpu %}
"""Whole programs: what they give, what they move, and what each device holds."""

import os
import sys
import tempfile
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from harness import assert_close, command, run
from jax import lax
from jax.sharding import AbstractMesh, AxisType
from jax.sharding import PartitionSpec as P
from meshes import check, check_with_jax, constrain, export, inspect, lying, make_mesh

IS_ON_GPU = sys.argv[1] == "gpu"
SIMULATOR = ["--gpus", "8"]
TARGET = "--target", "cuda:sm_90" if IS_ON_GPU else "cpu"
scratch = tempfile.TemporaryDirectory()
os.chdir(scratch.name)
random = np.random.default_rng(0)
x, up, down = (
    random.normal(0, 0.2, shape).astype(np.float32) for shape in [(32, 64), (64, 512), (512, 64)]
)
line, grid = make_mesh(d=4), make_mesh(d=2, t=4)


def layer(up, down, x):
    return jnp.tanh(x @ up) @ down


def step(up, down, x):
    gradients = jax.grad(lambda *weights: jnp.square(layer(*weights, x)).mean(), (0, 1))(up, down)
    return up - gradients[0], down - gradients[1]


def shard(function, mesh, inputs, outputs=None, **options):
    inputs = [lying(mesh, *spec) for spec in inputs]
    return jax.jit(function, in_shardings=inputs, out_shardings=outputs, **options)


def list_kinds(text):
    return sorted(each["kind"] for each in inspect(text, *TARGET)["collectives"])


# Data, tensor and fully sharded parallelism need what a person would write.
tensor_parallel = shard(layer, line, [(None, "d"), ("d",), ()], lying(line))
data_parallel = shard(step, line, [(), (), ("d",)], lying(line), donate_argnums=(0, 1))
fully_sharded = shard(step, line, [("d",)] * 3, lying(line, "d"))
batch = np.tile(x, (64, 1))
assert list_kinds(export(tensor_parallel, up, down, x)) == ["all_sum"]
assert list_kinds(export(data_parallel, up, down, x)) == ["all_sum"] * 2
assert (
    list_kinds(export(fully_sharded, up, down, batch)) == ["all_gather"] * 2 + ["sum_scatter"] * 2
)
for function in (data_parallel, fully_sharded, shard(step, grid, [("d", "t"), ("t", "d"), ("d",)])):
    check_with_jax(function, up, down, x, calls=None if function is data_parallel else 3)

# Each device holds its share of frozen weights, also narrowed ones.
text = export(tensor_parallel, up, down, x)
np.savez("weights.npz", up=up, down=down)
for weights in ("f32", "bf16", "int8", "int4"):
    flags = "--freeze", "weights.npz", "--weights", weights
    share, whole = (
        sum(each["constant_bytes"] for each in inspect(text, *flags, *TARGET, *more)["memory"])
        for more in ([], ["--ignore-sharding"])
    )
    assert share < 1.05 * whole / 4, (weights, share, whole)
    Path("m.mlir").write_text(text)
    np.savez("x.npz", x=x)
    words = "hloc", "run", "m.mlir", "--inputs", "x.npz", *flags, "--outputs"
    command(*words, "alone.npz", "--ignore-sharding")
    command("hloc-gpusim", *SIMULATOR, *words, "out.npz", *TARGET) if IS_ON_GPU else command(
        *words, "out.npz"
    )
    assert_close(*np.load("out.npz").values(), *np.load("alone.npz").values(), 1e-4, 1e-4)

# Partial sums are not rounded to bf16: these would come to 0.
parts = jnp.bfloat16([[256, 1], [-256, 0], [0, 0], [0, 0]]).reshape(1, 8)
ones = np.ones((8, 1), parts.dtype)
check(export(shard(jnp.dot, line, [(None, "d"), ("d",)]), parts, ones), [parts, ones], ones[:1])

# Shardings in types, with a sum that is left for later.
typed = jax.make_mesh((2, 4), ("d", "t"), (AxisType.Explicit,) * 2)
with jax.set_mesh(typed):

    def explicit(up, x):
        partial = jnp.dot(x, up, out_sharding=P("d", None, unreduced={"t"}))
        return jax.reshard(partial + partial, P(None, "d"))

    placed = jax.device_put(up, P("t")), jax.device_put(x, P("d", "t"))
    check(export(jax.jit(explicit), *placed), [up, x], 2 * x @ up)

# Manual code within manual code, and a gradient through it.
inner = jax.shard_map(
    lambda x: lax.psum(jnp.sin(x), "t"), in_specs=P(None, "t"), out_specs=P(), axis_names={"t"}
)
outer = jax.shard_map(
    lambda x: lax.pmean(inner(x) ** 2, "d"),
    mesh=grid,
    in_specs=P("d"),
    out_specs=P(),
    axis_names={"d"},
)
check_with_jax(jax.jit(outer), x)
summed = jax.shard_map(
    lambda x: lax.psum(jnp.sin(x), "t"), mesh=grid, in_specs=P("d", "t"), out_specs=P("d")
)
check_with_jax(jax.jit(jax.grad(lambda x: jnp.square(summed(x)).sum())), x)

# Devices draw the numbers that one would.
noise = export(jax.jit(lambda x: constrain(x + lax.rng_uniform(0.0, 1.0, x.shape), line, "d")), x)
drawn = [
    run(noise, x, flags=["--seed", "1", *more], simulator=SIMULATOR)[0]
    for more in ([], ["--ignore-sharding"])
]
assert_close(*drawn)

# Nothing grows with the number of devices.
sizes = []
for count in (8, 512):
    mesh = AbstractMesh((count,), ("d",))
    shapes = [(64, 1024), (1024, 64), (32, 64)]
    inputs = [
        jax.ShapeDtypeStruct(shape, np.float32, sharding=lying(mesh, *spec))
        for shape, spec in zip(shapes, [(None, "d"), ("d",), ()])
    ]
    Path("m.mlir").write_text(export(jax.jit(layer), *inputs))
    command("hloc", "compile", "m.mlir", "-o", "m.so")
    sizes.append(Path("m.so").stat().st_size)
assert sizes[1] < 1.1 * sizes[0], sizes
arrays = [random.normal(0, 0.1, shape).astype(np.float32) for shape in shapes]
check(Path("m.mlir").read_text(), arrays, layer(*arrays), device="cpu")

if IS_ON_GPU:
    # After its first runs, a GPU's kernels and collectives are one graph.
    few, many = {}, {}
    for stats, calls in ((few, 3), (many, 8)):
        check_with_jax(tensor_parallel, up, down, x, stats=stats, calls=calls)
    added = {key: many[key] - few[key] for key in ("graph_launches", "queued_directly", "copies")}
    assert added["graph_launches"] == 4 * 5 and added["queued_directly"] == added["copies"], added
    assert many["library_calls"]["ncclAllReduce"] == 4 * 8
    # Devices may share a GPU, and need no NCCL then.
    result = run(text, up, down, x, flags=["--device", "gpu:1"], simulator=["--without", "nccl"])
    assert_close(result[0], np.asarray(layer(up, down, x)), 1e-5, 1e-5)
