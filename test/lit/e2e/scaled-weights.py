"""A narrow weight that is shifted and scaled before its product is never widened in memory."""
# RUN: %python %s cpu %t
# RUN: %if cuda %{ %python %s gpu %t %}

import json

import ml_dtypes
import numpy as np
from dumps import Bench
from harness import assert_close, command, function, tensor, type_of

bench = Bench()
random = np.random.default_rng(0)


def multiply(rows, depth, columns, block, is_turned=False, dtype=np.float32, loops=False):
    """Each `block` of a column has its own scale and zero. Sums are of halves, and so exact."""
    x = random.integers(-2, 3, (rows, depth)).astype(dtype)
    weight = random.integers(-8, 8, (depth // block, block, columns)).astype(np.int8)
    scale, zero = (random.integers(1, 5, (2, depth // block, columns)) / [[[2]], [[1]]]).astype(
        dtype
    )
    matrix = ((weight - zero[:, None]) * scale[:, None]).reshape(depth, columns)
    expected = x.astype(np.float32) @ matrix.astype(np.float32) * (1 + 19 * loops)
    if is_turned:
        weight, scale, zero, matrix = weight.transpose(2, 0, 1), scale.T, zero.T, matrix.T

    wide, out = tensor(weight.shape, dtype), type_of(expected)
    spread = f"dims = [0, {2 - is_turned}] : ({type_of(scale)}) -> {wide}"
    product = f"""%w = stablehlo.convert %arg0 : ({type_of(weight)}) -> {wide}
      %scale = stablehlo.broadcast_in_dim %arg1, {spread}
      %zero = stablehlo.broadcast_in_dim %arg2, {spread}
      %shifted = stablehlo.subtract %w, %zero : {wide}
      %scaled = stablehlo.multiply %scale, %shifted : {wide}
      %m = stablehlo.reshape %scaled : ({wide}) -> {type_of(matrix)}
      %p = stablehlo.dot_general %x, %m, contracting_dims = [1] x [{int(is_turned)}]
          : ({type_of(x)}, {type_of(matrix)}) -> {out}"""
    body = f"""%x = stablehlo.convert %arg3 : {type_of(x)}
      {product}
      %out0 = stablehlo.convert %p : {out}"""
    if loops:
        body = f"""%start = stablehlo.constant dense<0> : tensor<i32>
          %none = stablehlo.constant dense<0.0> : {out}
          %n, %y, %out0 = stablehlo.while(%i = %start, %x = %arg3, %sum = %none)
              : tensor<i32>, {type_of(x)}, {out} cond {{
            %end = stablehlo.constant dense<20> : tensor<i32>
            %go = stablehlo.compare LT, %i, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>
            stablehlo.return %go : tensor<i1>
          }} do {{
            {product}
            %one = stablehlo.constant dense<1> : tensor<i32>
            %next = stablehlo.add %i, %one : tensor<i32>
            %same = stablehlo.floor %x : {type_of(x)}
            %more = stablehlo.add %sum, %p : {out}
            stablehlo.return %next, %same, %more : tensor<i32>, {type_of(x)}, {out}
          }}"""
    model = bench.write(function([weight, scale, zero, x], [expected], body))
    frozen, artifact = bench.path(".npz"), bench.path(".so")
    arrays = [np.ascontiguousarray(each) for each in (weight, scale, zero, x)]
    *constants, x = (a.view(f"V{a.itemsize}") if a.dtype.isbuiltin == 2 else a for a in arrays)
    np.savez(frozen, **{f"arg{i}": each for i, each in enumerate(constants)})
    target = "cuda" if bench.on_gpu else "cpu"
    command("hloc", "compile", model, "--freeze", frozen, "-o", artifact, "--target", target)
    memory = json.loads(command("hloc", "inspect", artifact, "--json"))["memory"][0]
    assert memory["arena_bytes"] < weight.nbytes, memory
    assert memory["constant_bytes"] < 1.1 * (weight.nbytes + 2 * scale.nbytes), memory
    bench.run(artifact, inputs={"arg3": x})
    assert_close(bench.results()[0], expected)


for rows in 1, 5:
    multiply(rows, 320, 403, block=320)
    multiply(rows, 320, 403, block=32, is_turned=True)
multiply(40, 256, 400, block=64, dtype=ml_dtypes.bfloat16)
multiply(3, 256, 200, block=256, loops=True)
if not bench.on_gpu:
    # Enough rows to share each decoded chunk, of which there are several.
    multiply(203, 3003, 1001, block=3003)
    multiply(203, 2048, 1024, block=128, is_turned=True)
