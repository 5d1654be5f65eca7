// RUN: hloc-opt %s --split-input-file --hloc-expand-fft --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func @length_four_only_adds(
// CHECK-NOT:     stablehlo.multiply
// CHECK-COUNT-2: stablehlo.concatenate {{.*}} -> tensor<4x5xf32>
func.func @length_four_only_adds(%z: tensor<5x4xcomplex<f32>>) {
  %0 = stablehlo.fft %z, type = FFT, length = [4]
      : (tensor<5x4xcomplex<f32>>) -> tensor<5x4xcomplex<f32>>
  return
}

// CHECK-LABEL: func @a_long_prime_is_a_convolution(
// CHECK:         stablehlo.pad {{.*}} -> tensor<64x1xf64>
func.func @a_long_prime_is_a_convolution(%z: tensor<17xcomplex<f64>>) {
  %0 = stablehlo.fft %z, type = IFFT, length = [17]
      : (tensor<17xcomplex<f64>>) -> tensor<17xcomplex<f64>>
  return
}

// -----

func.func @too_long(%z: tensor<2147483647xcomplex<f32>>) {
  // expected-error @+1 {{an FFT of length 2147483647 is too long}}
  %0 = stablehlo.fft %z, type = FFT, length = [2147483647]
      : (tensor<2147483647xcomplex<f32>>) -> tensor<2147483647xcomplex<f32>>
  return
}
