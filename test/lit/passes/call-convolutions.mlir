// RUN: hloc-opt %s --hloc-call-convolutions=always | FileCheck %s

// CHECK-LABEL: func @forward_keeps_short_padding(
// CHECK-NOT:     stablehlo.pad
// CHECK:         hloc.library_call conv_forward[{{[0-9]+}}, 0, 0, 2, 4, 5, 1, 2, 1, 1, 1, 1, 1, 0, 0, 8, 3, 4, 2, 1, 0, 1,
func.func @forward_keeps_short_padding(%x: tensor<2x8x4xf32>, %w: tensor<3x4x5xf32>) -> tensor<2x4x5xf32> attributes {hloc.device = "gpu:0"} {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [2], pad = [[0, 1]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x8x4xf32>, tensor<3x4x5xf32>) -> tensor<2x4x5xf32>
  return %y : tensor<2x4x5xf32>
}

// CHECK-LABEL: func @negative_padding_is_explicit(
// CHECK:         stablehlo.pad {{.*}} low = [0, -1, 0]
// CHECK:         hloc.library_call conv_forward[{{[0-9]+}}, 0, 0, 2, 4, 5, 1, 2, 1, 1, 1, 1, 1, 0, 0, 7, 3, 5, 1, 1, 0, 0,
func.func @negative_padding_is_explicit(%x: tensor<2x8x4xf32>, %w: tensor<3x4x5xf32>) -> tensor<2x5x5xf32> attributes {hloc.device = "gpu:0"} {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {pad = [[-1, 0]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x8x4xf32>, tensor<3x4x5xf32>) -> tensor<2x5x5xf32>
  return %y : tensor<2x5x5xf32>
}

// CHECK-LABEL: func @backward_data_absorbs_the_reverse(
// CHECK:         %[[W:.+]] = stablehlo.transpose %arg1
// CHECK:         hloc.library_call conv_backward_data[{{[0-9]+}}, 0, 0, 2, 4, 5, 1, 2, 1, 1, 1, 1, 1, 0, 0, 8, 3, 4, 2, 1, 0, 1, {{.*}}](%arg0, %[[W]])
func.func @backward_data_absorbs_the_reverse(%x: tensor<2x4x5xf32>, %w: tensor<3x4x5xf32>) -> tensor<2x8x4xf32> attributes {hloc.device = "gpu:0"} {
  %r = stablehlo.reverse %w, dims = [0] : tensor<3x4x5xf32>
  %y = stablehlo.convolution(%x, %r) dim_numbers = [b, 0, f]x[0, o, i]->[b, 0, f], window = {pad = [[2, 1]], lhs_dilate = [2]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x4x5xf32>, tensor<3x4x5xf32>) -> tensor<2x8x4xf32>
  return %y : tensor<2x8x4xf32>
}

// CHECK-LABEL: func @backward_filter(
// CHECK:         hloc.library_call conv_backward_filter[{{[0-9]+}}, 0, 0, 2, 4, 5, 1, 2, 1, 1, 1, 1, 1, 0, 0, 8, 3, 4, 2, 1, 0, 1, {{.*}}](%arg0, %arg1)
func.func @backward_filter(%x: tensor<2x8x4xf32>, %w: tensor<2x4x5xf32>) -> tensor<3x4x5xf32> attributes {hloc.device = "gpu:0"} {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [f, 0, b]x[i, 0, o]->[0, b, f], window = {pad = [[0, 1]], rhs_dilate = [2]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x8x4xf32>, tensor<2x4x5xf32>) -> tensor<3x4x5xf32>
  return %y : tensor<3x4x5xf32>
}

// CHECK-LABEL: func @bias_and_relu_are_fused(
// CHECK:         hloc.library_call conv_bias[{{[0-9]+}}, 0, 1, {{.*}}, %arg2)
// CHECK-NOT:     stablehlo.maximum
// CHECK:         return
func.func @bias_and_relu_are_fused(%x: tensor<2x8x4xf32>, %w: tensor<3x4x5xf32>, %bias: tensor<5xf32>) -> tensor<2x6x5xf32> attributes {hloc.device = "gpu:0"} {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x8x4xf32>, tensor<3x4x5xf32>) -> tensor<2x6x5xf32>
  %spread = stablehlo.broadcast_in_dim %bias, dims = [2] : (tensor<5xf32>) -> tensor<2x6x5xf32>
  %sum = stablehlo.add %spread, %y : tensor<2x6x5xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<2x6x5xf32>
  %relu = stablehlo.maximum %sum, %zero : tensor<2x6x5xf32>
  return %relu : tensor<2x6x5xf32>
}

// CHECK-LABEL: func @integers_stay(
// CHECK:         stablehlo.convolution
func.func @integers_stay(%x: tensor<2x8x4xi32>, %w: tensor<3x4x5xi32>) -> tensor<2x6x5xi32> attributes {hloc.device = "gpu:0"} {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x8x4xi32>, tensor<3x4x5xi32>) -> tensor<2x6x5xi32>
  return %y : tensor<2x6x5xi32>
}
