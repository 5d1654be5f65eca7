// What is printed parses to the same thing, in the pretty and the generic form.
// RUN: hloc-opt %s -o %t.pretty && FileCheck %s < %t.pretty
// RUN: hloc-opt %t.pretty --mlir-print-op-generic | hloc-opt | diff - %t.pretty

func.func @main(%x: tensor<2x6xf32>, %p: tensor<i1>, %s: tensor<f32>, %k: tensor<3x1x4xf32>) {
  // CHECK: stablehlo.compare LT, %arg0, %arg0, TOTALORDER
  %0 = stablehlo.compare LT, %x, %x, TOTALORDER : (tensor<2x6xf32>, tensor<2x6xf32>) -> tensor<2x6xi1>
  // CHECK: stablehlo.select %arg1, %arg0, %arg0
  %1 = stablehlo.select %p, %x, %x : tensor<i1>, tensor<2x6xf32>
  // CHECK: stablehlo.slice %arg0 [0:1, 1:6:2]
  %2 = stablehlo.slice %x [0:1, 1:6:2] : (tensor<2x6xf32>) -> tensor<1x3xf32>
  // CHECK: stablehlo.pad %arg0, %arg2, low = [0, -1], high = [1, 0], interior = [1, 0]
  %3 = stablehlo.pad %x, %s, low = [0, -1], high = [1, 0], interior = [1, 0]
      : (tensor<2x6xf32>, tensor<f32>) -> tensor<4x5xf32>
  // CHECK: stablehlo.reduce_precision %arg0, format = e5m10
  %4 = stablehlo.reduce_precision %x, format = e5m10 : tensor<2x6xf32>
  // CHECK: stablehlo.reduce(%arg0 init: %arg2) applies stablehlo.maximum across dimensions = [1]
  %5 = stablehlo.reduce(%x init: %s) applies stablehlo.maximum across dimensions = [1]
      : (tensor<2x6xf32>, tensor<f32>) -> tensor<2xf32>
  // CHECK: batching_dims = [0] x [0], contracting_dims = [1] x [1], precision = [DEFAULT, HIGHEST]
  %6 = stablehlo.dot_general %x, %x, batching_dims = [0] x [0], contracting_dims = [1] x [1],
      precision = [DEFAULT, HIGHEST] : (tensor<2x6xf32>, tensor<2x6xf32>) -> tensor<2xf32>
  %7 = stablehlo.reshape %x : (tensor<2x6xf32>) -> tensor<2x6x1xf32>
  // CHECK: dim_numbers = [b, 0, f]x[0, i, o]->[f, 0, b], window = {stride = [2], pad = {{\[\[}}1, 0]]}
  %8 = stablehlo.convolution(%7, %k) dim_numbers = [b, 0, f]x[0, i, o]->[f, 0, b],
      window = {stride = [2], pad = [[1, 0]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<2x6x1xf32>, tensor<3x1x4xf32>) -> tensor<4x3x2xf32>
  return
}
