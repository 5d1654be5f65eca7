// RUN: hloc-opt %s --hloc-propagate-layouts --hloc-call-convolutions=always | FileCheck %s

// CHECK-LABEL: func @features_first_keeps_its_epilogue(
// CHECK:         hloc.library_call conv_bias[{{[0-9]+}}, 0, 1,
func.func @features_first_keeps_its_epilogue(%x: tensor<2x4x8xf32>, %w: tensor<5x4x3xf32>, %bias: tensor<5xf32>) -> tensor<2x5x6xf32>
    attributes {hloc.device = "gpu:0"} {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x4x8xf32>, tensor<5x4x3xf32>) -> tensor<2x5x6xf32>
  %spread = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<5xf32>) -> tensor<2x5x6xf32>
  %sum = stablehlo.add %y, %spread : tensor<2x5x6xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<2x5x6xf32>
  %relu = stablehlo.maximum %sum, %zero : tensor<2x5x6xf32>
  return %relu : tensor<2x5x6xf32>
}
