// REQUIRES: cuda
// RUN: hloc compile %s --emit ptx | FileCheck %s --implicit-check-not=f64

// Narrow floats take the GPU's packed instructions, and f32 power needs no f64.
// CHECK-DAG: cvt.rn.bf16x2.f32
// CHECK-DAG: cvt.rn.f16x2.f32
// CHECK-DAG: add.rn.f16x2
func.func @main(%a: tensor<65536xbf16>, %b: tensor<32768xf16>, %c: tensor<16384xf32>)
    -> (tensor<65536xbf16>, tensor<32768xf16>, tensor<16384xf16>) {
  %square = stablehlo.multiply %a, %a : tensor<65536xbf16>
  %twice = stablehlo.add %b, %b : tensor<32768xf16>
  %power = stablehlo.power %c, %c : tensor<16384xf32>
  %narrow = stablehlo.convert %power : (tensor<16384xf32>) -> tensor<16384xf16>
  return %square, %twice, %narrow : tensor<65536xbf16>, tensor<32768xf16>, tensor<16384xf16>
}
