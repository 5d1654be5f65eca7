// RUN: hloc-opt %s --split-input-file --verify-diagnostics

!t = tensor<4xf32>
func.func @f(%x: !t) {
  // expected-error @+1 {{needs a row_rank}}
  %y = hloc.fusion row (%x) : (!t) -> !t {
  ^bb0(%a: !t):
    %b = stablehlo.negate %a : !t
    stablehlo.return %b : !t
  }
  return
}

// -----

!t = tensor<4xf32>
func.func @f(%x: !t) {
  // expected-error @+1 {{needs one matmul op}}
  %y = hloc.fusion matmul (%x) : (!t) -> !t {
  ^bb0(%a: !t):
    %b = stablehlo.negate %a : !t
    stablehlo.return %b : !t
  }
  return
}

// -----

!t = tensor<4xf32>
func.func @f(%x: !t) {
  // expected-error @+1 {{has no operand 1}}
  %y = hloc.fusion loop (%x) {pointwise_operands = array<i64: 1>} : (!t) -> !t {
  ^bb0(%a: !t):
    %b = stablehlo.negate %a : !t
    stablehlo.return %b : !t
  }
  return
}

// -----

!t = tensor<4xf32>
func.func @f(%x: !t) {
  // expected-error @+1 {{of kind loop cannot hold hloc.row_cache}}
  %y = hloc.fusion loop (%x) : (!t) -> !t {
  ^bb0(%a: !t):
    %b = hloc.row_cache %a : !t
    stablehlo.return %b : !t
  }
  return
}

// -----

!t = tensor<4xf32>
func.func @f(%x: !t) {
  // expected-error @+1 {{cannot hold stablehlo.negate}}
  %y = hloc.chain rows 6 (%x) : (!t) -> !t {
  ^bb0(%a: !t):
    %b = stablehlo.negate %a : !t
    stablehlo.return %b : !t
  }
  return
}

// -----

!t = tensor<4xf32>
func.func @f(%x: !t) {
  // expected-error @+1 {{must begin with a matmul kernel}}
  %y = hloc.chain rows 6 (%x) : (!t) -> !t {
  ^bb0(%a: !t):
    %b = stablehlo.reshape %a : (!t) -> !t
    stablehlo.return %b : !t
  }
  return
}

// -----

!t = tensor<4xf32>
func.func @f(%x: !t) {
  // expected-error @+1 {{has members if and only if it is a batch}}
  %y = hloc.group batch (%x) {on_chip = array<i64>} : (!t) -> !t {
  ^bb0(%a: !t):
    %b = stablehlo.negate %a : !t
    stablehlo.return %b : !t
  }
  return
}

// -----

!t = tensor<4xf32>
func.func @f(%x: !t) {
  // expected-error @+1 {{cannot hold hloc.copy}}
  %y = hloc.group parallel (%x) {on_chip = array<i64>} : (!t) -> !t {
  ^bb0(%a: !t):
    %b = hloc.copy %a : !t
    stablehlo.return %b : !t
  }
  return
}

// -----

!t = tensor<4xf32>
func.func @f(%x: !t) {
  // expected-error @+1 {{cannot have 'hloc.trip_count' there}}
  %y = hloc.copy %x {hloc.trip_count = 2} : !t
  return
}

// -----

!t = tensor<4xf32>
func.func @f(%x: !t) {
  // expected-error @+1 {{cannot have 'hloc.variable' there}}
  %y = hloc.copy %x {hloc.variable = "v"} : !t
  return
}

// -----

!t = tensor<4xf32>
func.func @f(%x: !t) {
  // expected-error @+1 {{has a malformed 'hloc.device'}}
  %y = hloc.copy %x {hloc.device = "tpu"} : !t
  return
}

// -----

!t = tensor<4xf32>
func.func @f(%x: !t) {
  // expected-error @+1 {{has a malformed 'hloc.buffers'}}
  %y = hloc.copy %x {hloc.buffers = array<i64: 1, 2>} : !t
  return
}

// -----

!t = tensor<4xf32>
func.func @f(%x: !t) {
  // expected-error @+1 {{panels reach outside of their source}}
  %y = stablehlo.constant #hloc.panels<dense<1> : tensor<4xi8> at 1 depth 2, 2 columns 2, 1> : tensor<1x1x2x2xi8>
  return
}

// -----

!t = tensor<1x9000x1xf32>
func.func @f(%x: !t, %zero: tensor<f32>) {
  // expected-error @+1 {{needs a state of 'tensor<4xi64>'}}
  %y = "hloc.scan"(%x, %zero) <{is_backward = false, tile = array<i64: 1, 32, 8, 4>,
      operandSegmentSizes = array<i32: 0, 1, 1, 0>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %b : tensor<f32>
  }) : (!t, tensor<f32>) -> !t
  return
}

// -----

!t = tensor<1x600xui32>
func.func @f(%x: !t) {
  // expected-error @+1 {{cannot keep more than a tile of 768}}
  %y = "hloc.select_least"(%x) <{count = 800, digits = 4, items = 3}> ({
  ^bb0(%a: tensor<ui32>):
    stablehlo.return %a : tensor<ui32>
  }) : (!t) -> !t
  return
}

// -----

!t = tensor<999xf32>
func.func @f(%x: !t) {
  %y = hloc.fusion stencil (%x) : (!t) -> !t {
  ^bb0(%a: !t):
    // expected-error @+1 {{needs a tile with a core}}
    %b = "hloc.stencil"(%a, %a) <{steps = 17, run = 1, low = array<i64: -1>, high = array<i64: 1>,
        cells = array<i64: 32>, operandSegmentSizes = array<i32: 1, 1>}> : (!t, !t) -> !t
    stablehlo.return %b : !t
  }
  return
}
