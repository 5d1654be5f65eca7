// DEFINE: %{edit} = s/^//
// DEFINE: %{raise} = sed '%{edit}' %s | hloc-opt --remarks-filter-missed=hloc --hloc-raise-attention
// DEFINE: %{call} = %{raise} --hloc-call-attention 2>&1
// RUN: %{raise} | FileCheck %s --check-prefix=RAISED
// RUN: %{raise} --hloc-tile-attention | FileCheck %s --check-prefix=TILED
// RUN: %{call} | FileCheck %s

// RAISED-NOT: stablehlo.dot_general
// RAISED:     hloc.attention {{.*}} {hidden = -1.00{{.*}}e+30 : bf16}
// RAISED-SAME:  (tensor<1x4x1x64x32xbf16>, tensor<1x4x64x32xbf16>, tensor<1x4x64x32xbf16>) -> tensor<1x64x4x1x32xbf16>
// RAISED:       stablehlo.multiply
// RAISED-NOT: stablehlo.exponential
// TILED:      hloc.attention {{.*}} tensor_cores, tile = array<i64: 4, 16, 64, 1>

// These are no attention of ours: a CPU's, and a softmax over the queries.
// REDEFINE: %{edit} = s/gpu:0/cpu/
// RUN: %{call} | FileCheck %s --check-prefix=KEPT
// REDEFINE: %{edit} = s/add across dimensions = .2./add across dimensions = [1]/
// RUN: %{call} | FileCheck %s --check-prefix=KEPT
// KEPT-NOT:     = hloc.
// KEPT-COUNT-2: stablehlo.dot_general

// REDEFINE: %{edit} = s/x32x/x4096x/g
// RUN: %{call} | FileCheck %s --check-prefix=WIDE
// WIDE: remark: {{.*}}more features than a block holds

// These are not cuDNN's: f32, a mask that hides each query's own key, a mask value that does not
// vanish, and odd features.
// REDEFINE: %{edit} = s/bf16/f32/g; s/0xFF80/0xFF800000/
// RUN: %{call} | FileCheck %s --check-prefix=OURS -DWHY='only f16 and bf16'
// REDEFINE: %{edit} = s/compare GE/compare GT/
// RUN: %{call} | FileCheck %s --check-prefix=OURS -DWHY='a causal mask'
// REDEFINE: %{edit} = s/-1.0e30/-10.0/
// RUN: %{call} | FileCheck %s --check-prefix=OURS -DWHY='a causal mask'
// REDEFINE: %{edit} = s/x32x/x20x/g
// RUN: %{call} | FileCheck %s --check-prefix=OURS -DWHY='in multiples of 8'
// OURS: remark: {{.*}}[[WHY]]
// OURS: hloc.attention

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
