"""f32 power stays within 1 ulp where its logarithm needs the most bits, and exact powers are."""
# RUN: %python %s cpu
# RUN: %if cuda %{ %python %s gpu %}

import numpy as np
from harness import function, run, type_of

np.seterr(all="ignore")
rng = np.random.default_rng(11)
COUNT = 20_000


def power(x, y):
    return run(function([x, y], [x], f"%out0 = stablehlo.power %arg0, %arg1 : {type_of(x)}"), x, y)[
        0
    ]


near_one = 1 + rng.choice([-0.5, 1], COUNT) * np.exp2(rng.uniform(-22, 0, COUNT))
near_root = rng.choice([0.5**0.5, 2**0.5], COUNT) * rng.uniform(0.98, 1.02, COUNT)
x = np.float32(np.concatenate([near_one, near_root, np.exp2(rng.uniform(-149, 127.9, COUNT))]))
y = np.float32(rng.uniform(-153, 130, x.size) / np.log2(np.float64(x)))
whole = np.float32([(b, e) for b in range(-40, 41) for e in range(25) if abs(b) ** e <= 2**24]).T
x, y = np.concatenate([whole[0], x]), np.concatenate([whole[1], y])

got, exact = power(x, y), np.float64(x) ** np.float64(y)
assert np.array_equal(got[: whole.shape[1]], exact[: whole.shape[1]])
is_finite = np.isfinite(np.float32(exact))
assert np.array_equal(np.isfinite(got), is_finite)
ulp = np.exp2(np.maximum(np.floor(np.log2(np.abs(exact))), -126) - 23)
worst = (np.abs(got - exact) / ulp)[is_finite].max()
print(f"{worst:.3f} ulp")
assert worst <= 1
