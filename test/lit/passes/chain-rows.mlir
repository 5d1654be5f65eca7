// DEFINE: %{edit} = s/^//
// DEFINE: %{run} = sed '%{edit}' %s | hloc-opt --hloc-assign-layouts=vector-bytes=64 \
// DEFINE:   --hloc-simplify --hloc-fuse --hloc-chain-rows
// RUN: %{run} | FileCheck %s

// These are left alone: scores that stay in the cache anyway, and scores that are also a result.
// REDEFINE: %{edit} = s/301/101/g
// RUN: %{run} | FileCheck %s --check-prefix=KEPT
// REDEFINE: %{edit} = s/-> (!o)/-> (!o, !s)/; s/return .o : !o/return %%o, %%p : !o, !s/
// RUN: %{run} | FileCheck %s --check-prefix=KEPT
// So is a second product that needs every row of the first.
// REDEFINE: %{edit} = s/= .2. x .1./= [1] x [1]/; s/251/301/g
// RUN: %{run} | FileCheck %s --check-prefix=KEPT

// KEPT-NOT:     hloc.chain
// KEPT-COUNT-2: hloc.fusion matmul

!q = tensor<2x301x24xf32>
!k = tensor<2x251x24xf32>
!s = tensor<2x301x251xf32>
!o = tensor<2x301x64xf32>

// CHECK:     hloc.chain rows 48
// CHECK:       hloc.fusion matmul
// CHECK:       hloc.fusion row
// CHECK:       hloc.fusion matmul
// CHECK-NOT: hloc.fusion
func.func @main(%q: !q, %k: !k, %v: tensor<2x251x64xf32>) -> (!o) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %s = stablehlo.dot_general %q, %k, batching_dims = [0] x [0], contracting_dims = [2] x [2]
      : (!q, !k) -> !s
  %sum = stablehlo.reduce(%s init: %zero) applies stablehlo.add across dimensions = [2]
      : (!s, tensor<f32>) -> tensor<2x301xf32>
  %spread = stablehlo.broadcast_in_dim %sum, dims = [0, 1] : (tensor<2x301xf32>) -> !s
  %p = stablehlo.divide %s, %spread : !s
  %o = stablehlo.dot_general %p, %v, batching_dims = [0] x [0], contracting_dims = [2] x [1]
      : (!s, tensor<2x251x64xf32>) -> !o
  return %o : !o
}
