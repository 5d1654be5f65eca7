// sum = a + b, for any number of rows, and as many of its rows as `keep` says.
func.func @main(%a: tensor<?x2xf32> loc("a"), %b: tensor<?x2xf32> loc("b"), %keep: tensor<i32> loc("keep"))
    -> (tensor<?x2xf32> {jax.result_info = "sum"}, tensor<?x2xf32> {jax.result_info = "head"}) {
  %sum = stablehlo.add %a, %b : tensor<?x2xf32>
  %head = stablehlo.set_dimension_size %sum, %keep, dim = 0 : (tensor<?x2xf32>, tensor<i32>) -> tensor<?x2xf32>
  return %sum, %head : tensor<?x2xf32>, tensor<?x2xf32>
}
