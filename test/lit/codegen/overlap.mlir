// A long chain of dependent ops takes as many vectors at once as the registers
// hold, and a short one takes two. Each tanh has one division.
// RUN: hloc compile %s --target cpu:x86-64-v4 --emit llvm | FileCheck %s -DLONG=128 -DSHORT=32
// RUN: hloc compile %s --target cpu:x86-64-v3 --emit llvm | FileCheck %s -DLONG=32 -DSHORT=16

// CHECK-LABEL:   define {{.*}} @loop_0(
// CHECK-COUNT-5: fdiv {{.*}}<[[LONG]] x float>
// CHECK-NOT:     fdiv
// CHECK-LABEL:   define {{.*}} @loop_1(
// CHECK:         fdiv {{.*}}<[[SHORT]] x float>
// CHECK-NOT:     fdiv
!x = tensor<65536xf32>
func.func @main(%x: !x, %y: !x) -> (!x, !x) {
  %a = stablehlo.tanh %x : !x
  %b = stablehlo.tanh %a : !x
  %c = stablehlo.tanh %b : !x
  %d = stablehlo.tanh %c : !x
  %e = stablehlo.tanh %d : !x
  %f = stablehlo.tanh %y : !x
  return %e, %f : !x, !x
}
