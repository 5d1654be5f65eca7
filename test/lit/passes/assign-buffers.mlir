// RUN: hloc-opt %s --hloc-assign-buffers --hloc-pack-buffers | FileCheck %s

// CHECK-LABEL: func @temporaries_that_never_meet_share_bytes(
// CHECK-SAME:    #hloc.buffer<input at 0 size 100>,
// CHECK-SAME:    #hloc.buffer<temporary at 0 size 100>, #hloc.buffer<temporary at 128 size 100>,
// CHECK-SAME:    #hloc.buffer<temporary at 0 size 100>, #hloc.buffer<output at 0 size 100>]
func.func @temporaries_that_never_meet_share_bytes(%x: tensor<25xf32>) -> tensor<5x5xf32> {
  %a = hloc.copy %x : tensor<25xf32>
  %b = hloc.copy %a : tensor<25xf32>
  %c = hloc.copy %b : tensor<25xf32>
  %d = hloc.copy %c : tensor<25xf32>
  %e = stablehlo.reshape %d : (tensor<25xf32>) -> tensor<5x5xf32>
  return %e : tensor<5x5xf32>
}

// CHECK-LABEL: func @a_result_takes_over_a_dying_operand(
// CHECK:         hloc.copy %arg0 {hloc.buffers = array<i64: 1>}
// CHECK:         hloc.fusion loop {{.*}}hloc.buffers = array<i64: 1>
func.func @a_result_takes_over_a_dying_operand(%x: tensor<25xf32>) -> tensor<25xf32> {
  %a = hloc.copy %x : tensor<25xf32>
  %b = hloc.fusion loop (%a) {pointwise_operands = array<i64: 0>}
      : (tensor<25xf32>) -> tensor<25xf32> {
  ^bb0(%in: tensor<25xf32>):
    %out = stablehlo.negate %in : tensor<25xf32>
    stablehlo.return %out : tensor<25xf32>
  }
  %c = hloc.copy %b : tensor<25xf32>
  return %c : tensor<25xf32>
}

// CHECK-LABEL: func @a_variable_is_no_output(
// CHECK-SAME:    hloc.buffer_table = [#hloc.buffer<variable at 0 size 4>]
func.func @a_variable_is_no_output(%v: tensor<f32> {hloc.variable = "v", hloc.donated_to = 0})
    -> (tensor<f32> {hloc.variable = "v"}) {
  return %v : tensor<f32>
}

// CHECK-LABEL: func @sizes_are_neither_inputs_nor_outputs(
// CHECK-SAME:    hloc.buffer_table = [#hloc.buffer<seed at 0 size 16>, #hloc.buffer<temporary at 0 size 16>]
func.func @sizes_are_neither_inputs_nor_outputs(%sizes: tensor<2xi64> {hloc.sizes})
    -> (tensor<2xi64> {hloc.sizes}) {
  %found = hloc.copy %sizes : tensor<2xi64>
  return %found : tensor<2xi64>
}
