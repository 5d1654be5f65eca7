// RUN: hloc-opt %s --split-input-file --hloc-raise --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func @hints_go(
// CHECK-NEXT:    return %arg0
func.func @hints_go(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = stablehlo.custom_call @annotate_device_placement(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %1 = stablehlo.custom_call @LayoutConstraint(%0) : (tensor<4xf32>) -> tensor<4xf32>
  %2 = stablehlo.optimization_barrier %1 : tensor<4xf32>
  return %2 : tensor<4xf32>
}

// CHECK-LABEL: func @mhlo_calls_are_chlo_ops(
// CHECK:         chlo.tan %arg0
// CHECK:         chlo.top_k(%arg0, k = 2)
// CHECK:         chlo.top_k(%arg0, k = 3)
func.func @mhlo_calls_are_chlo_ops(%x: tensor<4xf32>) {
  %0 = stablehlo.custom_call @mhlo.tan(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %1:2 = stablehlo.custom_call @mhlo.topk(%x) {mhlo.attributes = {k = 2, largest = true}}
      : (tensor<4xf32>) -> (tensor<2xf32>, tensor<2xi32>)
  %2:2 = stablehlo.custom_call @TopK(%x) : (tensor<4xf32>) -> (tensor<3xf32>, tensor<3xi32>)
  return
}

// CHECK-LABEL: func @every_cholesky_is_one_op(
// CHECK:         hloc.factor_cholesky %arg0, lower = true
// CHECK:         hloc.factor_cholesky %arg0, lower = false
// CHECK:         hloc.factor_cholesky %arg0, lower = true
func.func @every_cholesky_is_one_op(%a: tensor<3x3xf32>) {
  %0 = stablehlo.cholesky %a, lower = true : tensor<3x3xf32>
  %1:2 = stablehlo.custom_call @lapack_spotrf_ffi(%a) {mhlo.backend_config = {uplo = 85 : ui8}}
      : (tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<i32>)
  %2:2 = stablehlo.custom_call @cusolver_potrf_ffi(%a) {mhlo.backend_config = {lower = true}}
      : (tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<i32>)
  return
}

// CHECK-LABEL: func @a_branch_in_a_reduction_selects(
// CHECK:         reducer(%[[A:.+]]: tensor<f32>, %[[B:.+]]: tensor<f32>)
// CHECK:           %[[SUM:.+]] = stablehlo.add %[[A]], %[[B]]
// CHECK:           %[[IS_FALSE:.+]] = stablehlo.compare EQ
// CHECK:           stablehlo.select %[[IS_FALSE]], %[[B]], %[[SUM]]
func.func @a_branch_in_a_reduction_selects(%x: tensor<4xf32>, %init: tensor<f32>, %p: tensor<i1>) {
  %0 = "stablehlo.reduce"(%x, %init) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %r = "stablehlo.if"(%p) ({
      %sum = stablehlo.add %a, %b : tensor<f32>
      stablehlo.return %sum : tensor<f32>
    }, {
      stablehlo.return %b : tensor<f32>
    }) : (tensor<i1>) -> tensor<f32>
    stablehlo.return %r : tensor<f32>
  }) {dimensions = array<i64: 0>} : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  return
}

// CHECK-LABEL: func @approximate_top_k_sorts(
// CHECK:         %[[S:.+]] = "stablehlo.sort"(%arg0)
// CHECK:           stablehlo.compare LT
// CHECK:         stablehlo.slice %[[S]] [0:3]
func.func @approximate_top_k_sorts(%x: tensor<9xf32>, %init: tensor<f32>) {
  %0 = stablehlo.custom_call @ApproxTopK(%x, %init)
      {called_computations = [@less], mhlo.backend_config = {reduction_dim = 0}}
      : (tensor<9xf32>, tensor<f32>) -> tensor<3xf32>
  return
}
func.func private @less(%a: tensor<f32>, %b: tensor<f32>) -> tensor<i1> {
  %0 = stablehlo.compare LT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
  return %0 : tensor<i1>
}

// -----

func.func @malformed_calls(%x: tensor<4xf32>) {
  // expected-error @+1 {{@MoveToHost must give the types that it takes}}
  %0 = stablehlo.custom_call @MoveToHost(%x) : (tensor<4xf32>) -> tensor<2xf32>
  // expected-error @+1 {{needs tensors of ui32 of one shape}}
  %1:2 = stablehlo.custom_call @cu_threefry2x32_ffi(%x, %x, %x, %x)
      : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>)
  // expected-error @+1 {{a comparator and 'reduction_dim'}}
  %2 = stablehlo.custom_call @ApproxTopK(%x, %x) : (tensor<4xf32>, tensor<4xf32>) -> tensor<2xf32>
  // expected-error @+1 {{takes 1 tensors and gives 2}}
  %3 = stablehlo.custom_call @TopK(%x) : (tensor<4xf32>) -> tensor<2xf32>
  return
}

// -----

// CHECK-LABEL: func @a_branch_outside_a_reducer_stays_one(
// CHECK:         stablehlo.case
func.func @a_branch_outside_a_reducer_stays_one(%i: tensor<i32>, %x: tensor<f32>, %y: tensor<f32>) -> tensor<f32> {
  %r = "stablehlo.case"(%i) ({ stablehlo.return %x : tensor<f32> },
                             { stablehlo.return %y : tensor<f32> }) : (tensor<i32>) -> tensor<f32>
  return %r : tensor<f32>
}
