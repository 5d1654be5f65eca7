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

// A body that gives its second argument associates, but does not commute.
// CHECK-LABEL: func @only_a_long_ordered_reduction_is_cut_into_runs(
// CHECK-NEXT:    stablehlo.reduce(%arg0 init: %arg2)
// CHECK:         stablehlo.reshape {{.*}} -> tensor<1x64x64xf32>
func.func @only_a_long_ordered_reduction_is_cut_into_runs(
    %short: tensor<100xf32>, %long: tensor<4096xf32>, %init: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %a = "stablehlo.reduce"(%short, %init) ({
  ^bb0(%first: tensor<f32>, %second: tensor<f32>):
    stablehlo.return %second : tensor<f32>
  }) {dimensions = array<i64: 0>} : (tensor<100xf32>, tensor<f32>) -> tensor<f32>
  %b = "stablehlo.reduce"(%long, %init) ({
  ^bb0(%first: tensor<f32>, %second: tensor<f32>):
    stablehlo.return %second : tensor<f32>
  }) {dimensions = array<i64: 0>} : (tensor<4096xf32>, tensor<f32>) -> tensor<f32>
  return %a, %b : tensor<f32>, tensor<f32>
}

// A flag tells elements from padding, so that the initial value counts once.
// CHECK-LABEL: func @a_gpu_splits_any_body_in_order(
// CHECK:         stablehlo.reduce{{.*}} (tensor<8x4096xf32>, tensor<8x4096xi1>,
// CHECK:         stablehlo.reduce({{.*}} init: %arg1){{.*}} (tensor<8xf32>, tensor<8xi1>,
func.func @a_gpu_splits_any_body_in_order(%x: tensor<32768xf32>, %init: tensor<f32>) -> tensor<f32>
    attributes {hloc.device = "gpu:0"} {
  %y = "stablehlo.reduce"(%x, %init) ({
  ^bb0(%first: tensor<f32>, %second: tensor<f32>):
    stablehlo.return %second : tensor<f32>
  }) {dimensions = array<i64: 0>} : (tensor<32768xf32>, tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}
