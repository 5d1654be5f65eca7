// RUN: hloc-opt %s --hloc-fuse --hloc-schedule | FileCheck %s

// CHECK-LABEL: func @an_update_waits_for_other_readers(
// CHECK:         hloc.fusion loop
// CHECK:           stablehlo.exponential
// CHECK:         hloc.fusion update
func.func @an_update_waits_for_other_readers(%x: tensor<9xf32>, %u: tensor<2xf32>, %i: tensor<i32>)
    -> (tensor<9xf32>, tensor<9xf32>) {
  %y = stablehlo.dynamic_update_slice %x, %u, %i : (tensor<9xf32>, tensor<2xf32>, tensor<i32>) -> tensor<9xf32>
  %e = stablehlo.exponential %x : tensor<9xf32>
  return %y, %e : tensor<9xf32>, tensor<9xf32>
}
