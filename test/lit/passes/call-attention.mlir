// DEFINE: %{edit} = s/^//
// DEFINE: %{run} = sed '%{edit}' %s | hloc-opt --hloc-call-attention
// RUN: %{run} | FileCheck %s

// These are left alone: f32, a CPU, a softmax over the queries, a mask that hides
// each query's own key, and a mask value that does not vanish.
// REDEFINE: %{edit} = s/bf16/f32/g; s/0xFF80/0xFF800000/
// RUN: %{run} | FileCheck %s --check-prefix=KEPT
// REDEFINE: %{edit} = s/gpu:0/cpu/
// RUN: %{run} | FileCheck %s --check-prefix=KEPT
// REDEFINE: %{edit} = s/add across dimensions = .2./add across dimensions = [1]/
// RUN: %{run} | FileCheck %s --check-prefix=KEPT
// REDEFINE: %{edit} = s/compare GE/compare GT/
// RUN: %{run} | FileCheck %s --check-prefix=KEPT
// REDEFINE: %{edit} = s/-1.0e30/-10.0/
// RUN: %{run} | FileCheck %s --check-prefix=KEPT

// REDEFINE: %{edit} = s/x32x/x20x/g
// RUN: %{run} --remarks-filter-missed=hloc 2>&1 | FileCheck %s --check-prefix=WHY
// WHY: remark: {{.*}}in multiples of 8

// KEPT-NOT:     hloc.library_call
// KEPT-COUNT-2: stablehlo.dot_general

!heads = tensor<64x4x32xbf16>
!scores = tensor<4x64x64xbf16>

// One batch of 4 heads, 64 positions and 32 features; causal; scaled by 0.25.
// CHECK-NOT: stablehlo.dot_general
// CHECK:     hloc.library_call attention[{{[0-9]+}}, 1, 4, 4, 64, 64, 32, 32, 1, 1048576000,
// CHECK-SAME:  0, 8192, 32, 128, {{.*}}](%arg0, %arg1, %arg2)
// CHECK-NOT: stablehlo.exponential
func.func @main(%q: !heads, %k: !heads, %v: !heads) -> tensor<4x64x32xbf16> attributes {hloc.device = "gpu:0"} {
  %scale = stablehlo.constant dense<0.25> : !scores
  %hidden = stablehlo.constant dense<-1.0e30> : !scores
  %lowest = stablehlo.constant dense<0xFF80> : tensor<bf16>
  %zero = stablehlo.constant dense<0.0> : tensor<bf16>
  %s = stablehlo.dot_general %q, %k, batching_dims = [1] x [1], contracting_dims = [2] x [2]
      : (!heads, !heads) -> !scores
  %scaled = stablehlo.multiply %s, %scale : !scores
  %i = stablehlo.iota dim = 1 : tensor<4x64x64xi32>
  %j = stablehlo.iota dim = 2 : tensor<4x64x64xi32>
  %seen = stablehlo.compare GE, %i, %j : (tensor<4x64x64xi32>, tensor<4x64x64xi32>) -> tensor<4x64x64xi1>
  %masked = stablehlo.select %seen, %scaled, %hidden : tensor<4x64x64xi1>, !scores
  %max = stablehlo.reduce(%masked init: %lowest) applies stablehlo.maximum across dimensions = [2]
      : (!scores, tensor<bf16>) -> tensor<4x64xbf16>
  %maxes = stablehlo.broadcast_in_dim %max, dims = [0, 1] : (tensor<4x64xbf16>) -> !scores
  %shifted = stablehlo.subtract %masked, %maxes : !scores
  %e = stablehlo.exponential %shifted : !scores
  %sum = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [2]
      : (!scores, tensor<bf16>) -> tensor<4x64xbf16>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0, 1] : (tensor<4x64xbf16>) -> !scores
  %p = stablehlo.divide %e, %sums : !scores
  %o = stablehlo.dot_general %p, %v, batching_dims = [0] x [1], contracting_dims = [2] x [0]
      : (!scores, !heads) -> tensor<4x64x32xbf16>
  return %o : tensor<4x64x32xbf16>
}
