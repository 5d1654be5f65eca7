// RUN: hloc-opt %s --hloc-propagate-layouts --hloc-simplify | FileCheck %s

// CHECK-LABEL: func @features_stay_last_between_convolutions(
// CHECK-NOT:     stablehlo.transpose
// CHECK:         stablehlo.convolution{{.*}} [b, f, 0]x[o, i, 0]->[b, 0, f]
// CHECK-NEXT:    stablehlo.broadcast_in_dim %arg2, dims = [2]
// CHECK-NEXT:    stablehlo.add {{.*}} tensor<2x7x4xf32>
// CHECK-NEXT:    stablehlo.slice %{{.+}} [0:2, 1:7, 0:4]
// CHECK-NEXT:    stablehlo.convolution{{.*}} [b, 0, f]x[o, i, 0]->[b, 0, f]
// CHECK-NEXT:    stablehlo.transpose
func.func @features_stay_last_between_convolutions(%x: tensor<2x4x9xf32>, %k: tensor<4x4x3xf32>,
                                                   %bias: tensor<4xf32>) -> tensor<2x4x4xf32> {
  %a = stablehlo.convolution(%x, %k) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<2x4x9xf32>, tensor<4x4x3xf32>) -> tensor<2x4x7xf32>
  %b = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<4xf32>) -> tensor<2x4x7xf32>
  %c = stablehlo.add %a, %b : tensor<2x4x7xf32>
  %d = stablehlo.slice %c [0:2, 0:4, 1:7] : (tensor<2x4x7xf32>) -> tensor<2x4x6xf32>
  %e = stablehlo.convolution(%d, %k) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<2x4x6xf32>, tensor<4x4x3xf32>) -> tensor<2x4x4xf32>
  return %e : tensor<2x4x4xf32>
}

// CHECK-LABEL: func @what_depends_on_order_sees_the_old_layout(
// CHECK:         %[[T:.+]] = stablehlo.transpose
// CHECK-DAG:     stablehlo.reverse %[[T]], dims = [1]
// CHECK-DAG:     stablehlo.reduce(%[[T]] init
func.func @what_depends_on_order_sees_the_old_layout(%x: tensor<2x4x9xf32>, %k: tensor<4x4x3xf32>,
                                                     %init: tensor<f32>) -> (tensor<2x4x7xf32>, tensor<2xf32>) {
  %a = stablehlo.convolution(%x, %k) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<2x4x9xf32>, tensor<4x4x3xf32>) -> tensor<2x4x7xf32>
  %mirror = stablehlo.reverse %a, dims = [1] : tensor<2x4x7xf32>
  %last = "stablehlo.reduce"(%a, %init) ({
  ^bb0(%first: tensor<f32>, %second: tensor<f32>):
    stablehlo.return %second : tensor<f32>
  }) {dimensions = array<i64: 1, 2>} : (tensor<2x4x7xf32>, tensor<f32>) -> tensor<2xf32>
  return %mirror, %last : tensor<2x4x7xf32>, tensor<2xf32>
}
