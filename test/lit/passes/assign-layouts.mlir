// RUN: hloc-opt %s --hloc-assign-layouts=vector-bytes=64 | FileCheck %s

// CHECK-LABEL: func @the_right_side_goes_into_panels(
// CHECK:         stablehlo.pad
// CHECK:         hloc.packed_matmul {{.*}} (tensor<1x60x50xf32>, tensor<1x2x50x64xf32>)
func.func @the_right_side_goes_into_panels(%a: tensor<60x50xf32>, %b: tensor<50x120xf32>) -> tensor<60x120xf32> {
  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
      : (tensor<60x50xf32>, tensor<50x120xf32>) -> tensor<60x120xf32>
  return %c : tensor<60x120xf32>
}

// CHECK-LABEL: func @a_weight_is_packed_in_its_own_type(
// CHECK:         %[[P:.+]] = stablehlo.constant #hloc.panels<{{.*}} at 0 depth 2, 1 columns 3, 2> : tensor<1x1x2x4xi8>
// CHECK:         hloc.packed_matmul %{{.+}}, %[[P]] tile 8 by 4
func.func @a_weight_is_packed_in_its_own_type(%a: tensor<600x2xf32>) -> tensor<600x3xf32> {
  %w = stablehlo.constant dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi8>
  %b = stablehlo.convert %w : (tensor<3x2xi8>) -> tensor<3x2xf32>
  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [1]
      : (tensor<600x2xf32>, tensor<3x2xf32>) -> tensor<600x3xf32>
  return %c : tensor<600x3xf32>
}

// CHECK-LABEL: func @a_conversion_that_rounds_is_computed(
// CHECK-NOT:     #hloc.panels
// CHECK:         return
func.func @a_conversion_that_rounds_is_computed(%a: tensor<600x2xbf16>) -> tensor<600x2xbf16> {
  %w = stablehlo.constant dense<[[1, 2], [3, 257]]> : tensor<2x2xi16>
  %b = stablehlo.convert %w : (tensor<2x2xi16>) -> tensor<2x2xbf16>
  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
      : (tensor<600x2xbf16>, tensor<2x2xbf16>) -> tensor<600x2xbf16>
  return %c : tensor<600x2xbf16>
}

// CHECK-LABEL: func @a_conversion_that_loses_infinity_is_computed(
// CHECK-NOT:     #hloc.panels
// CHECK:         return
!narrow = tensor<2x2xf8E5M2FNUZ>
func.func @a_conversion_that_loses_infinity_is_computed(%a: tensor<600x2xf32>) -> tensor<600x2xf32> {
  %w = stablehlo.constant dense<[[1.0, 2.0], [3.0, 0x7C]]> : tensor<2x2xf8E5M2>
  %b = stablehlo.convert %w : (tensor<2x2xf8E5M2>) -> !narrow
  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
      : (tensor<600x2xf32>, !narrow) -> tensor<600x2xf32>
  return %c : tensor<600x2xf32>
}

// CHECK-LABEL: func @a_vector_is_summed_along_memory_in_f32(
// CHECK:         stablehlo.multiply {{.*}} tensor<60x50xf32>
// CHECK:         stablehlo.reduce{{.*}} across dimensions = [1]
// CHECK:         stablehlo.convert {{.*}} tensor<60xbf16>
func.func @a_vector_is_summed_along_memory_in_f32(%a: tensor<60x50xbf16>, %b: tensor<50xbf16>) -> tensor<60xbf16> {
  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
      : (tensor<60x50xbf16>, tensor<50xbf16>) -> tensor<60xbf16>
  return %c : tensor<60xbf16>
}

// CHECK-LABEL: func @complex_numbers_are_not_packed(
// CHECK-NOT:     hloc.packed_matmul
// CHECK:         stablehlo.reduce
func.func @complex_numbers_are_not_packed(%a: tensor<64x64xcomplex<f32>>, %b: tensor<64x64xcomplex<f32>>)
    -> tensor<64x64xcomplex<f32>> {
  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
      : (tensor<64x64xcomplex<f32>>, tensor<64x64xcomplex<f32>>) -> tensor<64x64xcomplex<f32>>
  return %c : tensor<64x64xcomplex<f32>>
}
