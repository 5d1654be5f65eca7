// RUN: hloc-opt %s --split-input-file --hloc-raise --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func @legacy_options_are_operands(
// CHECK:         hloc.solver syevd[1, 1](%arg0)
func.func @legacy_options_are_operands(%a: tensor<4x4xf32>) -> tensor<4xf32> {
  %one = stablehlo.constant dense<1> : tensor<i32>
  %n = stablehlo.constant dense<4> : tensor<i32>
  %r:5 = stablehlo.custom_call @lapack_ssyevd(%one, %one, %n, %a) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<4x4xf32>)
      -> (tensor<4x4xf32>, tensor<4xf32>, tensor<i32>, tensor<57xf32>, tensor<23xi32>)
  return %r#1 : tensor<4xf32>
}

// -----

// CHECK-LABEL: func @transposed_svd_swaps_its_vectors(
// CHECK:         %[[R:.+]]:5 = hloc.solver gesvd[1, 0](%arg0)
// CHECK:         return %[[R]]#3
func.func @transposed_svd_swaps_its_vectors(%a: tensor<3x4xf32>) -> tensor<3x4xf32> {
  %r:5 = stablehlo.custom_call @cusolver_gesvd_ffi(%a) {mhlo.backend_config = {compute_uv = true, full_matrices = false, transposed = true}}
      : (tensor<3x4xf32>) -> (tensor<3x4xf32>, tensor<3xf32>, tensor<3x4xf32>, tensor<3x3xf32>, tensor<i32>)
  return %r#2 : tensor<3x4xf32>
}

// -----

// CHECK-LABEL: func @empty_needs_no_solver(
// CHECK-NOT:     hloc.solver
func.func @empty_needs_no_solver(%a: tensor<0x3xf32>) -> tensor<i32> {
  %r:3 = stablehlo.custom_call @lapack_sgetrf_ffi(%a) : (tensor<0x3xf32>) -> (tensor<0x3xf32>, tensor<0xi32>, tensor<i32>)
  return %r#2 : tensor<i32>
}

// -----

func.func @other_element_type(%a: tensor<3x3xf16>) {
  // expected-error @+1 {{QR factorization of 'f16' is not supported}}
  %r:2 = stablehlo.custom_call @cusolver_geqrf_ffi(%a) : (tensor<3x3xf16>) -> (tensor<3x3xf16>, tensor<3xf16>)
  return
}

// -----

func.func @wrong_result(%a: tensor<3x3xf32>) {
  // expected-error @+1 {{must give 'tensor<3xf32>' as result 1, not 'tensor<4xf32>'}}
  %r:2 = stablehlo.custom_call @cusolver_geqrf_ffi(%a) : (tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<4xf32>)
  return
}

// -----

func.func @not_square(%a: tensor<3x4xf32>) {
  // expected-error @+1 {{Hermitian eigendecomposition needs square matrices}}
  %r:3 = stablehlo.custom_call @cusolver_syevd_ffi(%a) {mhlo.backend_config = {lower = true}}
      : (tensor<3x4xf32>) -> (tensor<3x4xf32>, tensor<4xf32>, tensor<i32>)
  return
}
