// Two kernels: the sums of the columns, and each element less its column's.
!m = tensor<256x512xf32>
func.func @main(%x: !m) -> !m {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
      : (!m, tensor<f32>) -> tensor<512xf32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [1] : (tensor<512xf32>) -> !m
  %y = stablehlo.subtract %x, %sums : !m
  return %y : !m
}
