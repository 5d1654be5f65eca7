// Threads of a sort read what others wrote before a barrier. LLVM may move an
// access of a noalias pointer past one, so such a buffer is not marked.
// RUN: hloc compile %s --target cuda --emit llvm | FileCheck %s

// CHECK: define {{.*}}ptx_kernel void @sort_stages_{{[0-9]+}}(ptr addrspace(1) {{(captures\(none\) )?}}%0,
func.func @main(%x: tensor<16384xi32>) -> tensor<16384xi32> {
  %y = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %ratio = stablehlo.divide %b, %a : tensor<i32>
    %less = stablehlo.compare LT, %a, %ratio : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {dimension = 0 : i64} : (tensor<16384xi32>) -> tensor<16384xi32>
  return %y : tensor<16384xi32>
}
