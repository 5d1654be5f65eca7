// RUN: hloc-opt %s --hloc-expand-functions | FileCheck %s --implicit-check-not=chlo.

// CHECK-LABEL: func @narrow_floats_round_once(
// CHECK:         %[[X:.+]] = stablehlo.convert %arg0 : (tensor<4xbf16>) -> tensor<4xf32>
// CHECK:         %[[Y:.+]] = stablehlo.atan2 %[[X]]
// CHECK:         stablehlo.convert %[[Y]] : (tensor<4xf32>) -> tensor<4xbf16>
func.func @narrow_floats_round_once(%x: tensor<4xbf16>) {
  %0 = chlo.atan %x : tensor<4xbf16> -> tensor<4xbf16>
  return
}

// CHECK-LABEL: func @erf_stays_in_f32(
// CHECK-NOT:     f64
func.func @erf_stays_in_f32(%x: tensor<4xf32>) {
  %0 = chlo.erf %x : tensor<4xf32> -> tensor<4xf32>
  return
}

// CHECK-LABEL: func @only_complex_forms_expand(
// CHECK-NEXT:    stablehlo.exponential %arg0
// CHECK-NOT:     stablehlo.exponential {{.*}}complex
// CHECK:         stablehlo.complex
func.func @only_complex_forms_expand(%x: tensor<f32>, %z: tensor<complex<f32>>) {
  %0 = stablehlo.exponential %x : tensor<f32>
  %1 = stablehlo.exponential %z : tensor<complex<f32>>
  return
}
