// RUN: not hloc compile %s --emit hlo 2>&1 | FileCheck %s --implicit-check-not=error:

!q = tensor<4x!quant.uniform<i8:f32, 0.5:3>>

func.func @main(%v: tensor<4xf32>) -> tensor<4xf32> {
  // CHECK: :[[@LINE+2]]:{{.*}}error: op 'stablehlo.uniform_quantize' is not supported
  // CHECK: error: quantized types are not supported; {{.*}} (here and in 2 more places)
  %0 = stablehlo.uniform_quantize %v : (tensor<4xf32>) -> !q
  %1 = stablehlo.add %0, %0 : !q
  // CHECK: error: op 'stablehlo.uniform_dequantize' is not supported
  %2 = stablehlo.uniform_dequantize %1 : (!q) -> tensor<4xf32>
  // CHECK: error: op 'stablehlo.cross-replica-sum' is not supported with several participants
  %3 = "stablehlo.cross-replica-sum"(%2) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}
      : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: error: custom call @mine is not supported
  %4 = stablehlo.custom_call @mine(%3) : (tensor<4xf32>) -> tensor<4xf32>
  %5 = stablehlo.custom_call @Sharding(%4) : (tensor<4xf32>) -> tensor<4xf32>
  return %5 : tensor<4xf32>
}
