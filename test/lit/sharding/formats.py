# RUN: %python %s cpu
"""Every container keeps the shardings, in Shardy's notation and in the older one."""

import io
import subprocess
import tempfile
from pathlib import Path

import jax
import numpy as np
from harness import command
from jax.sharding import PartitionSpec as P
from meshes import constrain, inspect, lying, make_mesh

mesh = make_mesh(x=2, y=2)
x, w = np.random.default_rng(0).uniform(-1, 1, (2, 8, 8)).astype(np.float32)
scratch = tempfile.TemporaryDirectory()
model, given, results = (Path(scratch.name, name) for name in ("model", "in.npz", "out.npz"))
np.savez(given, arg0=x, arg1=w)


def list_forms(function):
    exported, lowered = jax.export.export(function)(x, w), function.lower(x, w)
    plain, hlo = io.BytesIO(), lowered.compiler_ir("hlo")
    lowered.compiler_ir().operation.write_bytecode(plain)
    return {
        "text": lowered.as_text().encode(),
        "generic text": lowered.compiler_ir()
        .operation.get_asm(print_generic_op_form=True)
        .encode(),
        "bytecode": plain.getvalue(),
        "portable": exported.mlir_module_serialized,
        "export": bytes(exported.serialize()),
        "HLO text": hlo.as_hlo_text().encode(),
        "HLO proto": hlo.as_serialized_hlo_module_proto(),
    }


def layer(x, w):
    summed = jax.shard_map(
        lambda y: jax.lax.psum(y, "x"), mesh=mesh, in_specs=P("x", "y"), out_specs=P(None, "y")
    )
    return summed(constrain(x @ w, mesh, "x", "y"))


for is_shardy in (True, False):
    jax.config.update("jax_use_shardy_partitioner", is_shardy)
    function = jax.jit(layer, in_shardings=(lying(mesh, "x", "y"), lying(mesh, "y")))
    for name, content in list_forms(function).items():
        print(name, is_shardy)
        model.write_bytes(content)
        command("hloc", "run", model, "--inputs", given, "--outputs", results)
        np.testing.assert_allclose(*np.load(results).values(), function(x, w), atol=1e-5)
        info = inspect(content)
        assert [each["shard"] for each in info["inputs"]] == [[4, 4], [4, 8]]
        assert [each["kind"] for each in info["collectives"]] == ["sum_scatter", "all_sum"]

text = jax.jit(lambda x: constrain(x, mesh, "x").sum(0)).lower(x).as_text()
assert (inspect(text)["devices"], inspect(text, "--ignore-sharding")["devices"]) == (4, 1)
words = ["hloc", "compile", "-", "--emit", "hlo", "--ignore-sharding"]
refusal = subprocess.run(words, input=list_forms(function)["text"], capture_output=True)
assert refusal.returncode == 1 and b"--ignore-sharding" in refusal.stderr, refusal.stderr
