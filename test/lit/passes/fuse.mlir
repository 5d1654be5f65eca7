// RUN: hloc-opt %s --hloc-fuse | FileCheck %s

// CHECK-LABEL: func @softmax_is_one_kernel_that_keeps_its_row(
// CHECK-NEXT:    hloc.fusion row (%arg0)
// CHECK:           %[[E:.+]] = stablehlo.exponential
// CHECK-NEXT:      hloc.row_cache %[[E]]
// CHECK-NOT:     hloc.fusion
func.func @softmax_is_one_kernel_that_keeps_its_row(%x: tensor<8x99xf32>) -> tensor<8x99xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %e = stablehlo.exponential %x : tensor<8x99xf32>
  %s = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1]
      : (tensor<8x99xf32>, tensor<f32>) -> tensor<8xf32>
  %b = stablehlo.broadcast_in_dim %s, dims = [0] : (tensor<8xf32>) -> tensor<8x99xf32>
  %y = stablehlo.divide %e, %b : tensor<8x99xf32>
  return %y : tensor<8x99xf32>
}

// CHECK-LABEL: func @a_shared_value_is_an_extra_result(
// CHECK-NEXT:    :2 = hloc.fusion loop
// CHECK-NOT:     hloc.fusion
func.func @a_shared_value_is_an_extra_result(%x: tensor<99xf32>) -> (tensor<99xf32>, tensor<99xf32>) {
  %e = stablehlo.exponential %x : tensor<99xf32>
  %y = stablehlo.add %e, %x : tensor<99xf32>
  return %e, %y : tensor<99xf32>, tensor<99xf32>
}

// CHECK-LABEL: func @an_expensive_op_is_not_repeated(
// CHECK-NEXT:    hloc.fusion loop
// CHECK:           stablehlo.exponential
// CHECK:         hloc.fusion loop
// CHECK:           stablehlo.broadcast_in_dim
func.func @an_expensive_op_is_not_repeated(%x: tensor<99xf32>) -> tensor<50x99xf32> {
  %e = stablehlo.exponential %x : tensor<99xf32>
  %y = stablehlo.broadcast_in_dim %e, dims = [1] : (tensor<99xf32>) -> tensor<50x99xf32>
  return %y : tensor<50x99xf32>
}

// CHECK-LABEL: func @a_matmul_takes_its_epilogue(
// CHECK-NEXT:    hloc.fusion matmul
// CHECK:           hloc.packed_matmul
// CHECK-NEXT:      stablehlo.tanh
func.func @a_matmul_takes_its_epilogue(%a: tensor<1x6x9xf32>, %b: tensor<1x1x9x16xf32>) -> tensor<1x6x16xf32> {
  %c = hloc.packed_matmul %a, %b tile 6 by 16 : (tensor<1x6x9xf32>, tensor<1x1x9x16xf32>) -> tensor<1x6x16xf32>
  %y = stablehlo.tanh %c : tensor<1x6x16xf32>
  return %y : tensor<1x6x16xf32>
}

// CHECK-LABEL: func @only_a_private_product_may_contract(
// CHECK:         stablehlo.multiply %{{[^ ]+}}, %{{[^ ]+}} :
// CHECK:         hloc.unrounded_multiply
func.func @only_a_private_product_may_contract(%x: tensor<9xf32>) -> tensor<9xf32> {
  %shared = stablehlo.multiply %x, %x : tensor<9xf32>
  %private = stablehlo.multiply %shared, %x : tensor<9xf32>
  %y = stablehlo.subtract %private, %shared : tensor<9xf32>
  return %y : tensor<9xf32>
}

// CHECK-LABEL: func @an_unread_part_is_never_computed(
// CHECK-NOT:     stablehlo.exponential
// CHECK:         return
func.func @an_unread_part_is_never_computed(%x: tensor<4xf32>) -> tensor<2xf32> {
  %e = stablehlo.exponential %x : tensor<4xf32>
  %both = stablehlo.concatenate %e, %x, dim = 0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
  %back = stablehlo.reverse %both, dims = [0] : tensor<8xf32>
  %y = stablehlo.slice %back [0:2] : (tensor<8xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// All the threads of a row read %y, so the one that writes may not do it there.
// CHECK-LABEL: func @a_gpu_row_takes_over_nothing_that_its_threads_share(
// CHECK:         hloc.fusion row
// CHECK-NOT:     pointwise_operands
// CHECK:         ^bb0
func.func @a_gpu_row_takes_over_nothing_that_its_threads_share(%x: tensor<12x50xf32>, %y: tensor<12xf32>)
    -> tensor<12xf32> attributes {hloc.device = "gpu:0"} {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1]
      : (tensor<12x50xf32>, tensor<f32>) -> tensor<12xf32>
  %z = stablehlo.add %sum, %y : tensor<12xf32>
  return %z : tensor<12xf32>
}

// CHECK-LABEL: func @nor_does_a_gpu_column(
// CHECK:         hloc.fusion loop
// CHECK-NOT:     pointwise_operands
// CHECK:         ^bb0
func.func @nor_does_a_gpu_column(%x: tensor<500x64xf32>, %y: tensor<64xf32>)
    -> tensor<64xf32> attributes {hloc.device = "gpu:0"} {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<500x64xf32>, tensor<f32>) -> tensor<64xf32>
  %z = stablehlo.add %sum, %y : tensor<64xf32>
  return %z : tensor<64xf32>
}

// CHECK-LABEL: func @work_does_not_enter_a_loop(
// CHECK:         stablehlo.negate
// CHECK:         stablehlo.while
// CHECK-NOT:     stablehlo.negate
// CHECK:         stablehlo.add
func.func @work_does_not_enter_a_loop(%x: tensor<64xf32>, %more: tensor<i1>) -> tensor<64xf32> {
  %step = stablehlo.negate %x : tensor<64xf32>
  %r = stablehlo.while(%u = %x) : tensor<64xf32>
  cond {
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %u, %step : tensor<64xf32>
    stablehlo.return %next : tensor<64xf32>
  }
  return %r : tensor<64xf32>
}

// CHECK-LABEL: func @a_part_is_taken_out_before_the_whole_is_updated(
// CHECK:         hloc.fusion loop (%arg0)
// CHECK:           stablehlo.slice
// CHECK:         hloc.fusion update
// CHECK-NOT:       stablehlo.slice
// CHECK:           stablehlo.dynamic_update_slice
func.func @a_part_is_taken_out_before_the_whole_is_updated(%x: tensor<64xf32>, %i: tensor<i32>) -> tensor<64xf32> {
  %part = stablehlo.slice %x [0:8] : (tensor<64xf32>) -> tensor<8xf32>
  %y = stablehlo.dynamic_update_slice %x, %part, %i : (tensor<64xf32>, tensor<8xf32>, tensor<i32>) -> tensor<64xf32>
  return %y : tensor<64xf32>
}
