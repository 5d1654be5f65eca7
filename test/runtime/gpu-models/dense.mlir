!m = tensor<64x64xf32>
func.func @main(%x: !m, %w: !m, %b: tensor<64xf32>) -> !m {
  %p = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (!m, !m) -> !m
  %bias = stablehlo.broadcast_in_dim %b, dims = [1] : (tensor<64xf32>) -> !m
  %s = stablehlo.add %p, %bias : !m
  %y = stablehlo.abs %s : !m
  return %y : !m
}
