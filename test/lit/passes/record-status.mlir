// RUN: hloc-opt %s --hloc-record-status | FileCheck %s

// CHECK-LABEL: func @a_loop_keeps_the_first_failure(
// CHECK-SAME:    tensor<i32> {hloc.name = "factor", hloc.status = "is not positive definite
// CHECK:         %[[R:.+]]:2 = stablehlo.while
// CHECK:           %{{.+}}, %[[INFO:.+]] = hloc.factor_cholesky
// CHECK:           %[[FIRST:.+]] = stablehlo.select %{{.+}}, %[[INFO]],
// CHECK:           stablehlo.return %{{.+}}, %[[FIRST]]
// CHECK:         return %[[R]]#0, %[[R]]#1
func.func @a_loop_keeps_the_first_failure(%a: tensor<2x2xf32>, %more: tensor<i1>) -> tensor<2x2xf32> {
  %r = stablehlo.while(%x = %a) : tensor<2x2xf32>
  cond {
    stablehlo.return %more : tensor<i1>
  } do {
    %l, %info = hloc.factor_cholesky %x, lower = true
        : (tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<i32>) loc("factor")
    stablehlo.return %l : tensor<2x2xf32>
  }
  return %r : tensor<2x2xf32>
}

// CHECK-LABEL: func @a_condition_hands_no_status_on(
// CHECK-SAME:    ) -> tensor<2x2xf32> {
func.func @a_condition_hands_no_status_on(%a: tensor<2x2xf32>, %more: tensor<i1>) -> tensor<2x2xf32> {
  %r = stablehlo.while(%x = %a) : tensor<2x2xf32>
  cond {
    %l, %info = hloc.factor_cholesky %x, lower = true : (tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<i32>)
    stablehlo.return %more : tensor<i1>
  } do {
    stablehlo.return %x : tensor<2x2xf32>
  }
  return %r : tensor<2x2xf32>
}
