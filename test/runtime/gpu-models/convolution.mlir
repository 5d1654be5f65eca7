!y = tensor<2x14x14x8xf32>
func.func @main(%x: tensor<2x16x16x8xf32>, %w: tensor<3x3x8x8xf32>, %b: tensor<8xf32>) -> !y {
  %c = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<2x16x16x8xf32>, tensor<3x3x8x8xf32>) -> !y
  %bias = stablehlo.broadcast_in_dim %b, dims = [3] : (tensor<8xf32>) -> !y
  %s = stablehlo.add %c, %bias : !y
  %zero = stablehlo.constant dense<0.0> : !y
  %y = stablehlo.maximum %s, %zero : !y
  return %y : !y
}
