func.func @main(%x: tensor<4xf32> loc("x"), %w: tensor<4xf32> loc("w")) -> tensor<4xf32> {
  %y = stablehlo.multiply %x, %w : tensor<4xf32>
  return %y : tensor<4xf32>
}
