// RUN: hloc-opt %s --hloc-assign-layouts=vector-bytes=64 | FileCheck %s

// CHECK-LABEL: func @the_right_side_goes_into_panels(
// CHECK:         stablehlo.pad
// CHECK:         hloc.packed_matmul {{.*}} (tensor<1x60x50xf32>, tensor<1x2x50x64xf32>)
func.func @the_right_side_goes_into_panels(%a: tensor<60x50xf32>, %b: tensor<50x120xf32>) -> tensor<60x120xf32> {
  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
      : (tensor<60x50xf32>, tensor<50x120xf32>) -> tensor<60x120xf32>
  return %c : tensor<60x120xf32>
}

// CHECK-LABEL: func @a_constant_is_packed_now(
// CHECK:         %[[P:.+]] = stablehlo.constant {{.*}} tensor<1x1x2x16xf32>
// CHECK:         hloc.packed_matmul %{{.+}}, %[[P]]
func.func @a_constant_is_packed_now(%a: tensor<600x2xf32>) -> tensor<600x2xf32> {
  %b = stablehlo.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
      : (tensor<600x2xf32>, tensor<2x2xf32>) -> tensor<600x2xf32>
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
