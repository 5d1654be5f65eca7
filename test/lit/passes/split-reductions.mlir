// RUN: hloc-opt %s --hloc-split-reductions | FileCheck %s

// CHECK-LABEL: func @a_long_sum_takes_two_steps(
// CHECK:         stablehlo.reduce{{.*}} (tensor<64x16384xf32>, tensor<f32>)
// CHECK:         stablehlo.reduce({{.*}} init: %arg1){{.*}} (tensor<64xf32>, tensor<f32>)
func.func @a_long_sum_takes_two_steps(%x: tensor<1048576xf32>, %init: tensor<f32>) -> tensor<f32> {
  %y = stablehlo.reduce(%x init: %init) applies stablehlo.add across dimensions = [0]
      : (tensor<1048576xf32>, tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}

// CHECK-LABEL: func @narrow_floats_are_summed_in_f32(
// CHECK:         stablehlo.reduce{{.*}} (tensor<100xf32>, tensor<f32>)
func.func @narrow_floats_are_summed_in_f32(%x: tensor<100xf16>, %init: tensor<f16>) -> tensor<f16> {
  %y = stablehlo.reduce(%x init: %init) applies stablehlo.add across dimensions = [0]
      : (tensor<100xf16>, tensor<f16>) -> tensor<f16>
  return %y : tensor<f16>
}
