# RUN: %python %s %cc %source %build %if cuda %{ gpu %}
"""What a session can still do after a failure, through the shared runtime."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import jax
import numpy as np
from harness import command
from jax import lax
from jax.sharding import PartitionSpec as P
from meshes import export, lying, make_mesh

CC, SOURCE, BUILD = sys.argv[1:4]
scratch = tempfile.TemporaryDirectory()
os.chdir(scratch.name)
mesh = make_mesh(d=2)

# Does what its arguments say, and prints what came of each.
Path("app.c").write_text("""#include <hloc/sharding.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
int main(int count, char **words) {
  hloc_model *model;
  hloc_session *session = NULL;
  MPI_Comm none = MPI_COMM_NULL;
  hloc_session_options options = {sizeof options};
  if (hloc_model_load(words[1], NULL, &model)) return 1;
  for (int i = 2; i < count; ++i) {
    float x[4] = {1, 1, 1, 1}, y[4];
    hloc_buffer in = {x, sizeof x}, out = {y, sizeof y};
    hloc_run_options run = {sizeof run};
    hloc_status *status = NULL;
    options.distributed |= !strcmp(words[i], "join");
    options.peer_timeout_ns = strcmp(words[i], "impatient") ? 0 : 1e9;
    options.communicator = strcmp(words[i], "null") ? NULL : &none;
    if (!strcmp(words[i], "cancel")) hloc_session_cancel(session);
    if (!strcmp(words[i], "hurry")) run.timeout_ns = 1e8;
    if (!strcmp(words[i], "short")) in.size = 1;
    if (!session && strcmp(words[i], "join"))
      status = hloc_session_create(model, &options, &session);
    else if (!strcmp(words[i], "set"))
      status = hloc_session_set_variable(session, "w", x, sizeof x);
    else if (strchr(words[i], '/'))
      status = hloc_session_save_variables(session, words[i]);
    else if (session)
      status = hloc_session_run(session, &run, &in, 1, &out, 1);
    size_t device = 0;
    hloc_session_local(session, 0, &device);
    if (device == 0 && (session || i == 3))
      printf("%s\\n", status ? hloc_status_get_message(status) : "ok");
    hloc_status_destroy(status);
  }
  hloc_session_destroy(session);
}
""")
libraries = f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lhloc_runtime"
command(
    "env",
    f"OMPI_CC={CC}",
    "mpicc.openmpi",
    "app.c",
    f"-I{SOURCE}/runtime/include",
    *libraries,
    "-o",
    "app",
)


def build(function, *flags):
    inputs = [np.ones(4, np.float32)] * function.__code__.co_argcount
    Path("m.mlir").write_text(export(jax.jit(function, in_shardings=lying(mesh, "d")), *inputs))
    command("hloc", "compile", "m.mlir", "-o", "m.so", *flags)


def expect(words, *messages):
    lines = subprocess.run(words, capture_output=True, text=True, timeout=60).stdout.splitlines()
    assert len(lines) == len(messages), lines
    assert all(message in line for message, line in zip(messages, lines)), lines


# What goes wrong on one rank before a run, or in a save, costs no training.
build(lambda w, x: {"w": w + x.sum(), "y": x}, "--state", "w=result['w']")
APP = "./app", "./m.so"
RANK = "-n", "1", *APP, "join", "create", "set", "run"
SAVES = "no/such/file", "./saved"
expect(
    ["mpirun.openmpi", *RANK, "run", "run", *SAVES, ":", *RANK, "cancel", "short", *SAVES],
    *["ok"] * 3,
    "the run was cancelled (on rank 1)",
    "(on rank 1)",
    "No such file or directory",
    "ok",
)
assert Path("saved").read_bytes().endswith(np.float32([5] * 4).tobytes())
expect(["mpirun.openmpi", "-n", "1", *APP, "join", "null"], "MPI_COMM_NULL")


# A sum that only one device reaches.
@jax.shard_map(mesh=mesh, in_specs=P("d"), out_specs=P("d"), check_vma=False)
def lonely(x):
    return lax.cond(lax.axis_index("d") == 0, lambda: lax.psum(x, "d"), lambda: 2 * x)


for target, launcher in {"cpu": [], "cuda:sm_90": ["hloc-gpusim", "--gpus", "2"]}.items():
    if launcher and not sys.argv[4:]:
        continue
    build(lambda x: lax.fori_loop(0, 10**9, lambda _, x: x / x.sum(), x), "--target", target)
    expect([*launcher, *APP, "create", *["hurry"] * 8], "ok", *["ran out of time"] * 8)
    build(lambda x: lonely(x), "--target", target)
    expect([*launcher, *APP, "impatient", "run"], "ok", "collective")
