// RUN: hloc-opt %s --hloc-simplify | FileCheck %s

// CHECK-LABEL: func @transposes_cancel(
// CHECK-NEXT:    return %arg0
func.func @transposes_cancel(%x: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %a = stablehlo.transpose %x, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %b = stablehlo.transpose %a, dims = [2, 0, 1] : (tensor<3x4x2xf32>) -> tensor<2x3x4xf32>
  return %b : tensor<2x3x4xf32>
}

// CHECK-LABEL: func @transposes_cancel_across_a_reshape(
// CHECK-NEXT:    stablehlo.reshape %arg0
// CHECK-NEXT:    return
func.func @transposes_cancel_across_a_reshape(%x: tensor<6x4xf32>) -> tensor<2x3x4xf32> {
  %a = stablehlo.transpose %x, dims = [1, 0] : (tensor<6x4xf32>) -> tensor<4x6xf32>
  %r = stablehlo.reshape %a : (tensor<4x6xf32>) -> tensor<4x2x3xf32>
  %b = stablehlo.transpose %r, dims = [1, 2, 0] : (tensor<4x2x3xf32>) -> tensor<2x3x4xf32>
  return %b : tensor<2x3x4xf32>
}

// CHECK-LABEL: func @moving_ones_is_a_reshape(
// CHECK-NEXT:    stablehlo.reshape %arg0
func.func @moving_ones_is_a_reshape(%x: tensor<1x3xf32>) -> tensor<3x1xf32> {
  %a = stablehlo.transpose %x, dims = [1, 0] : (tensor<1x3xf32>) -> tensor<3x1xf32>
  return %a : tensor<3x1xf32>
}

// CHECK-LABEL: func @slices_merge(
// CHECK-NEXT:    stablehlo.slice %arg0 [3:10:6]
func.func @slices_merge(%x: tensor<20xf32>) -> tensor<2xf32> {
  %a = stablehlo.slice %x [1:20:2] : (tensor<20xf32>) -> tensor<10xf32>
  %b = stablehlo.slice %a [1:5:3] : (tensor<10xf32>) -> tensor<2xf32>
  return %b : tensor<2xf32>
}

// CHECK-LABEL: func @a_slice_takes_one_part(
// CHECK-NEXT:    return %arg1
func.func @a_slice_takes_one_part(%x: tensor<2xf32>, %y: tensor<3xf32>) -> tensor<3xf32> {
  %a = stablehlo.concatenate %x, %y, dim = 0 : (tensor<2xf32>, tensor<3xf32>) -> tensor<5xf32>
  %b = stablehlo.slice %a [2:5] : (tensor<5xf32>) -> tensor<3xf32>
  return %b : tensor<3xf32>
}

// CHECK-LABEL: func @a_known_start_is_clamped(
// CHECK-NEXT:    stablehlo.slice %arg0 [3:5]
func.func @a_known_start_is_clamped(%x: tensor<5xf32>) -> tensor<2xf32> {
  %start = stablehlo.constant dense<9> : tensor<i32>
  %a = stablehlo.dynamic_slice %x, %start, sizes = [2] : (tensor<5xf32>, tensor<i32>) -> tensor<2xf32>
  return %a : tensor<2xf32>
}

// CHECK-LABEL: func @reducing_nothing_gives_the_initial_value(
// CHECK-NEXT:    stablehlo.broadcast_in_dim %arg1
func.func @reducing_nothing_gives_the_initial_value(%x: tensor<3x0xf32>, %init: tensor<f32>) -> tensor<3xf32> {
  %a = stablehlo.reduce(%x init: %init) applies stablehlo.add across dimensions = [1]
      : (tensor<3x0xf32>, tensor<f32>) -> tensor<3xf32>
  return %a : tensor<3xf32>
}

// CHECK-LABEL: func @a_gather_of_one_slice_is_that_slice(
// CHECK-NEXT:    stablehlo.slice %arg0 [0:4, 2:3]
// CHECK-NEXT:    stablehlo.reshape
// CHECK-NEXT:    return
func.func @a_gather_of_one_slice_is_that_slice(%x: tensor<4x3xf32>) -> tensor<4xf32> {
  %at = stablehlo.constant dense<7> : tensor<1xi32>
  %y = "stablehlo.gather"(%x, %at) {slice_sizes = array<i64: 4, 1>, dimension_numbers =
      #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [1], start_index_map = [1]>}
      : (tensor<4x3xf32>, tensor<1xi32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}
