// RUN: split-file %s %t
// RUN: hloc-opt %t/placed --hloc-verify-phase=phase=placed --split-input-file --verify-diagnostics
// RUN: hloc-opt %t/lowered --hloc-verify-phase=phase=lowered --verify-diagnostics
// RUN: hloc-opt %t/fused --hloc-verify-phase=phase=fused --verify-diagnostics
// RUN: hloc-opt %t/scheduled --hloc-verify-phase=phase=scheduled --split-input-file --verify-diagnostics

//--- placed
func.func @a_step_without_a_device(%x: tensor<f32> {hloc.device = "cpu"}) {
  // expected-error @+1 {{has no device}}
  %y = hloc.copy %x : tensor<f32>
  return
}

// -----

func.func @only_a_copy_crosses(%x: tensor<f32>) attributes {hloc.device = "cpu"} {
  %y = hloc.copy %x {hloc.device = "gpu:0"} : tensor<f32>
  // expected-error @+1 {{needs operand 1 on gpu:0, but it is on cpu}}
  %z = stablehlo.add %y, %x {hloc.device = "gpu:0"} : tensor<f32>
  return
}

//--- lowered
func.func @a_product_is_left(%x: tensor<2xf32>) attributes {hloc.device = "cpu"} {
  %y = stablehlo.negate %x : tensor<2xf32>
  // expected-error @+1 {{was neither expanded nor given to a library}}
  %z = stablehlo.dot_general %x, %y, contracting_dims = [0] x [0] : (tensor<2xf32>, tensor<2xf32>) -> tensor<f32>
  return
}

//--- fused
func.func @an_op_outside_of_kernels(%x: tensor<f32>) attributes {hloc.device = "cpu"} {
  // expected-error @+1 {{no kernel can compute it}}
  %y = stablehlo.negate %x : tensor<f32>
  return
}

//--- scheduled
func.func @no_buffer() attributes {hloc.device = "cpu", hloc.buffer_table = []} {
  // expected-error @+1 {{has no buffers}}
  %c = stablehlo.constant dense<1> : tensor<i32>
  return
}

// -----

func.func @too_small() attributes {hloc.device = "cpu", hloc.buffer_table = [#hloc.buffer<constant at 0 size 2 on "cpu">]} {
  // expected-error @+1 {{does not fit into buffer 0}}
  %c = stablehlo.constant {hloc.buffers = array<i64: 0>} dense<1> : tensor<i32>
  return
}

// -----

func.func @elsewhere() attributes {hloc.device = "gpu:0", hloc.buffer_table = [#hloc.buffer<constant at 0 size 4 on "cpu">]} {
  // expected-error @+1 {{has a value on gpu:0, but its buffer 0 is not}}
  %c = stablehlo.constant {hloc.buffers = array<i64: 0>} dense<1> : tensor<i32>
  return
}
