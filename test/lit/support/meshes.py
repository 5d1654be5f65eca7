"""JAX with eight devices, whose answers are the reference for sharded programs."""

import json
import tempfile
from pathlib import Path

import harness
import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

jax.config.update("jax_num_cpu_devices", 8)


def make_mesh(order=None, **sizes):
    order = order or range(np.prod(list(sizes.values())))
    return Mesh(np.array([jax.devices()[i] for i in order]).reshape(*sizes.values()), list(sizes))


def lying(mesh, *spec):
    return NamedSharding(mesh, PartitionSpec(*spec))


def constrain(x, mesh, *spec):
    return jax.lax.with_sharding_constraint(x, lying(mesh, *spec))


def export(function, *inputs):
    return jax.export.export(function)(*inputs).mlir_module()


def check(text, inputs, expected, tolerance=1e-5, **options):
    results = harness.run(text, *inputs, simulator=["--gpus", "8"], **options)
    expected = jax.tree.leaves(expected)
    assert len(results) == len(expected)
    for number, (actual, wanted) in enumerate(zip(results, expected)):
        try:
            harness.assert_close(actual, np.asarray(wanted), tolerance, tolerance)
        except AssertionError as error:
            raise AssertionError(f"output {number}: {error}") from None


def check_with_jax(function, *inputs, **options):
    check(export(function, *inputs), inputs, function(*inputs), **options)


def inspect(content, *flags):
    content = content.encode() if isinstance(content, str) else content
    with tempfile.TemporaryDirectory() as scratch:
        artifact = Path(scratch, "m.so")
        harness.command("hloc", "compile", "-", "-o", artifact, *flags, stdin=content)
        return json.loads(harness.command("hloc", "inspect", artifact, "--json"))
