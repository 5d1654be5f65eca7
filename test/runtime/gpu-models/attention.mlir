// Causal self-attention in f16.
!x = tensor<4x64x32xf32>
!heads = tensor<4x64x32xf16>
!scores = tensor<4x64x64xf16>
!counts = tensor<4x64x64xi32>
func.func @main(%x: !x) -> !x {
  %h = stablehlo.convert %x : (!x) -> !heads
  %scale = stablehlo.constant dense<0.125> : !scores
  %hidden = stablehlo.constant dense<0xFC00> : !scores
  %lowest = stablehlo.constant dense<0xFC00> : tensor<f16>
  %zero = stablehlo.constant dense<0.0> : tensor<f16>
  %s = stablehlo.dot_general %h, %h, batching_dims = [0] x [0], contracting_dims = [2] x [2]
      : (!heads, !heads) -> !scores
  %scaled = stablehlo.multiply %s, %scale : !scores
  %i = stablehlo.iota dim = 1 : !counts
  %j = stablehlo.iota dim = 2 : !counts
  %seen = stablehlo.compare GE, %i, %j : (!counts, !counts) -> tensor<4x64x64xi1>
  %masked = stablehlo.select %seen, %scaled, %hidden : tensor<4x64x64xi1>, !scores
  %max = stablehlo.reduce(%masked init: %lowest) applies stablehlo.maximum across dimensions = [2]
      : (!scores, tensor<f16>) -> tensor<4x64xf16>
  %maxes = stablehlo.broadcast_in_dim %max, dims = [0, 1] : (tensor<4x64xf16>) -> !scores
  %shifted = stablehlo.subtract %masked, %maxes : !scores
  %e = stablehlo.exponential %shifted : !scores
  %sum = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [2]
      : (!scores, tensor<f16>) -> tensor<4x64xf16>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0, 1] : (tensor<4x64xf16>) -> !scores
  %p = stablehlo.divide %e, %sums : !scores
  %o = stablehlo.dot_general %p, %h, batching_dims = [0] x [0], contracting_dims = [2] x [1]
      : (!scores, !heads) -> !heads
  %y = stablehlo.convert %o : (!heads) -> !x
  return %y : !x
}
