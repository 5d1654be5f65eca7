// A long chain of dependent ops takes as many vectors at once as the registers hold.
// Each tanh of each vector has one division.
// RUN: hloc compile %s --target cpu:x86-64-v4 --emit asm | grep -c vdivps | FileCheck %s -DN=40
// RUN: hloc compile %s --target cpu:x86-64-v3 --emit asm | grep -c vdivps | FileCheck %s -DN=20

// CHECK: {{^}}[[N]]{{$}}
!x = tensor<65536xf32>
func.func @main(%x: !x) -> !x {
  %a = stablehlo.tanh %x : !x
  %b = stablehlo.tanh %a : !x
  %c = stablehlo.tanh %b : !x
  %d = stablehlo.tanh %c : !x
  %e = stablehlo.tanh %d : !x
  return %e : !x
}
