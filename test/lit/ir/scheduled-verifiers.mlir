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
