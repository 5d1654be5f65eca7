# REQUIRES: installed
# RUN: env PYTHONPATH=%installed/python:%source/test/lit/support %python %s
"""The Python package runs sharded functions, whose devices call back from their own threads."""

import jax
import numpy as np
from jax.sharding import PartitionSpec as P
from meshes import constrain, make_mesh

import hloc

mesh, x = make_mesh(d=4), np.arange(8, dtype=np.float32)
seen = []


def double(part):
    seen.append(part.tolist())
    if part[0] < 0:
        raise ValueError("negative")
    return 2 * part


@hloc.jit
@jax.shard_map(mesh=mesh, in_specs=P("d"), out_specs=P(), check_vma=False)
def manual(part):
    return jax.lax.psum(jax.pure_callback(double, part, part), "d")


assert manual(x).tolist() == [24, 32]
assert sorted(seen) == x.reshape(4, 2).tolist()
try:
    manual(np.where(x == 4, -1, x))
except ValueError as error:
    assert str(error) == "negative"
else:
    raise AssertionError("the device's failure was lost")
assert manual(x).tolist() == [24, 32]


@hloc.jit
def automatic(x):
    x = constrain(x, mesh, "d") + 1
    jax.debug.callback(lambda whole: seen.append(whole.tolist()), x)
    return x.sum()


seen.clear()
assert automatic(x) == 36 and seen == [(x + 1).tolist()]
