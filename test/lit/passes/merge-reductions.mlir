// RUN: hloc-opt %s --hloc-merge-reductions | FileCheck %s

// CHECK-LABEL: func @a_sum_and_a_sum_of_squares(
// CHECK:         %[[SQUARE:.+]] = stablehlo.multiply
// CHECK:         %[[R:.+]]:2 = stablehlo.reduce(%arg0 init: %arg1), (%[[SQUARE]] init: %arg1)
// CHECK:         return %[[R]]#0, %[[R]]#1
func.func @a_sum_and_a_sum_of_squares(%x: tensor<200x100xf32>, %zero: tensor<f32>) -> (tensor<100xf32>, tensor<100xf32>) {
  %s = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<200x100xf32>, tensor<f32>) -> tensor<100xf32>
  %square = stablehlo.multiply %x, %x : tensor<200x100xf32>
  %q = stablehlo.reduce(%square init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<200x100xf32>, tensor<f32>) -> tensor<100xf32>
  return %s, %q : tensor<100xf32>, tensor<100xf32>
}

// CHECK-LABEL: func @not_if_one_needs_the_other(
// CHECK-COUNT-2: applies stablehlo.add
func.func @not_if_one_needs_the_other(%x: tensor<200x100xf32>, %zero: tensor<f32>) -> tensor<100xf32> {
  %s = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<200x100xf32>, tensor<f32>) -> tensor<100xf32>
  %b = stablehlo.broadcast_in_dim %s, dims = [1] : (tensor<100xf32>) -> tensor<200x100xf32>
  %d = stablehlo.subtract %x, %b : tensor<200x100xf32>
  %q = stablehlo.reduce(%d init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<200x100xf32>, tensor<f32>) -> tensor<100xf32>
  return %q : tensor<100xf32>
}
