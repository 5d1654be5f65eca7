// y = max(w x, 0). For x = [1, 2, 3] that is [14, 0].
func.func @main(%x: tensor<3xf32> loc("x")) -> (tensor<2xf32> {jax.result_info = "y"}) {
  %w = stablehlo.constant dense<[[1.0, 2.0, 3.0], [4.0, -5.0, 1.0]]> : tensor<2x3xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<2xf32>
  %product = stablehlo.dot_general %w, %x, contracting_dims = [1] x [0]
      : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2xf32> loc("product")
  %y = stablehlo.maximum %product, %zero : tensor<2xf32> loc("relu")
  return %y : tensor<2xf32>
}
