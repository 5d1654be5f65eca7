// RUN: hloc-opt %s --hloc-raise-composites | FileCheck %s

!v = tensor<4xf32>

func.func private @same(%x: !v) -> !v { return %x : !v }
func.func private @two(%x: !v) -> (tensor<2xf32>, tensor<2xi32>)

// CHECK-LABEL: func @chlo_ops_come_back(
// CHECK:         chlo.erf %arg0
// CHECK:         chlo.top_k(%arg0, k = 2)
func.func @chlo_ops_come_back(%x: !v) {
  %0 = stablehlo.composite "chlo.erf" %x {decomposition = @same} : (!v) -> !v
  %1:2 = stablehlo.composite "chlo.top_k" %x {composite_attributes = {k = 2}, decomposition = @two}
      : (!v) -> (tensor<2xf32>, tensor<2xi32>)
  return
}

// CHECK-LABEL: func @others_mean_their_decomposition(
// CHECK:         stablehlo.composite "my.erf"
// CHECK:         stablehlo.composite "chlo.zeta"
func.func @others_mean_their_decomposition(%x: !v) {
  %0 = stablehlo.composite "my.erf" %x {decomposition = @same} : (!v) -> !v
  %1 = stablehlo.composite "chlo.zeta" %x {decomposition = @same} : (!v) -> !v
  return
}
