// RUN: hloc-opt %s --hloc-call-fft | FileCheck %s

// CHECK-LABEL: func @leading_dimensions_are_the_batch(
// CHECK:         hloc.library_call fft[{{[0-9]+}}, 2, 3, 2, 4, 8, 1](%arg0) :
func.func @leading_dimensions_are_the_batch(%x: tensor<3x4x8xf32>) -> tensor<3x4x5xcomplex<f32>> attributes {hloc.device = "gpu:0"} {
  %z = stablehlo.fft %x, type = RFFT, length = [4, 8] : (tensor<3x4x8xf32>) -> tensor<3x4x5xcomplex<f32>>
  return %z : tensor<3x4x5xcomplex<f32>>
}

// CHECK-LABEL: func @real_inverse_destroys_a_hermitian_copy(
// CHECK:         %[[Z:.+]] = stablehlo.select
// CHECK:         hloc.library_call fft[{{[0-9]+}}, 3, 1, 1, 32, 1, 1](%[[Z]]) {overwrites = 0
// CHECK:         stablehlo.multiply
func.func @real_inverse_destroys_a_hermitian_copy(%z: tensor<17xcomplex<f32>>) -> tensor<32xf32> attributes {hloc.device = "gpu:0"} {
  %x = stablehlo.fft %z, type = IRFFT, length = [32] : (tensor<17xcomplex<f32>>) -> tensor<32xf32>
  return %x : tensor<32xf32>
}

// CHECK-LABEL: func @short_stays(
// CHECK:         stablehlo.fft
func.func @short_stays(%x: tensor<8xf32>) -> tensor<5xcomplex<f32>> attributes {hloc.device = "gpu:0"} {
  %z = stablehlo.fft %x, type = RFFT, length = [8] : (tensor<8xf32>) -> tensor<5xcomplex<f32>>
  return %z : tensor<5xcomplex<f32>>
}

// CHECK-LABEL: func @cpu_stays(
// CHECK:         stablehlo.fft
func.func @cpu_stays(%x: tensor<32xf32>) -> tensor<17xcomplex<f32>> {
  %z = stablehlo.fft %x, type = RFFT, length = [32] : (tensor<32xf32>) -> tensor<17xcomplex<f32>>
  return %z : tensor<17xcomplex<f32>>
}
