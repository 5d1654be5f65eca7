// RUN: hloc-opt %s --hloc-block-solvers | FileCheck %s

// CHECK-LABEL: func @a_large_cholesky_is_halved(
// CHECK:         hloc.factor_cholesky {{.*}} lower = true : (tensor<48x48xf32>)
// CHECK:         stablehlo.triangular_solve
// CHECK:         stablehlo.dot_general
// CHECK:         hloc.factor_cholesky {{.*}} lower = true : (tensor<48x48xf32>)
func.func @a_large_cholesky_is_halved(%a: tensor<96x96xf32>) -> tensor<96x96xf32> {
  %u, %info = hloc.factor_cholesky %a, lower = false
      : (tensor<96x96xf32>) -> (tensor<96x96xf32>, tensor<i32>)
  return %u : tensor<96x96xf32>
}

// CHECK-LABEL: func @upper_is_lower_read_backwards(
// CHECK:         %[[A:.+]] = stablehlo.reverse %arg0, dims = [0, 1]
// CHECK:         "stablehlo.triangular_solve"(%[[A]], {{.*}} lower = true
// CHECK:         stablehlo.reverse
func.func @upper_is_lower_read_backwards(%a: tensor<4x4xf32>, %b: tensor<4x2xf32>) -> tensor<4x2xf32> {
  %x = "stablehlo.triangular_solve"(%a, %b) {left_side = true, lower = false,
      unit_diagonal = false, transpose_a = #stablehlo<transpose NO_TRANSPOSE>}
      : (tensor<4x4xf32>, tensor<4x2xf32>) -> tensor<4x2xf32>
  return %x : tensor<4x2xf32>
}
