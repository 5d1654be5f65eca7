// Ops that StableHLO gained after 1.17.0, and attributes that change a result.
func.func @main(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) {
  %power = stablehlo.exp2 %x : tensor<4xf32>
  %log = stablehlo.log2 %power : tensor<4xf32>
  %sum = "stablehlo.fma"(%x, %power, %log) : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %mask = stablehlo.constant dense<[true, false, false, true]> : tensor<4xi1>
  %chosen = stablehlo.select %mask, %sum, %x : tensor<4xi1>, tensor<4xf32>
  %tanh = stablehlo.tanh %x {result_accuracy = #stablehlo.result_accuracy<ulps = 1, mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : tensor<4xf32>
  %shared = "stablehlo.collective_broadcast"(%x) {replica_groups = dense<0> : tensor<1x1xi64>} : (tensor<4xf32>) -> tensor<4xf32>
  return %power, %chosen, %tanh, %shared : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>
}
