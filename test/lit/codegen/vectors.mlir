// Kernels use the whole width of the target, and a matmul tile stays in registers.
// RUN: hloc compile %s --target cpu:x86-64-v4 --emit asm | FileCheck %s -DR=zmm
// RUN: hloc compile %s --target cpu:x86-64-v3 --emit asm | FileCheck %s -DR=ymm \
// RUN:   --implicit-check-not=zmm
// RUN: hloc compile %s --target cpu:x86-64 --emit asm | FileCheck %s --check-prefix=BASE \
// RUN:   --implicit-check-not=ymm --implicit-check-not=vfmadd

// CHECK: matmul_{{[0-9]+}}{{(_task)?}}:
// CHECK-COUNT-48: vfmadd{{[0-9]+}}ps {{.*}}%[[R]]{{[0-9]+}}, %[[R]]
// The epilogue's tanh is inline.
// CHECK-NOT: call
// CHECK: vdivps {{.*}}[[R]]
// BASE: mulps
func.func @main(%a: tensor<96x256xf32>, %b: tensor<256x64xf32>) -> tensor<96x64xf32> {
  %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0]
      : (tensor<96x256xf32>, tensor<256x64xf32>) -> tensor<96x64xf32>
  %d = stablehlo.tanh %c : tensor<96x64xf32>
  return %d : tensor<96x64xf32>
}
