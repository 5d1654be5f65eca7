// RUN: hloc-opt %s --hloc-inline --split-input-file --verify-diagnostics --mlir-print-debuginfo \
// RUN:   --mlir-print-local-scope | FileCheck %s --implicit-check-not=func.func

// CHECK-LABEL: func.func @main(
// CHECK-SAME:    %[[X:.+]]: tensor
// CHECK-NEXT:    %[[A:.+]] = stablehlo.negate %[[X]] {{.*}} loc(callsite("flip" at "first"))
// CHECK-NEXT:    %[[B:.+]] = stablehlo.negate %[[A]] {{.*}} loc(callsite("flip" at callsite("inner" at "second")))
// CHECK-NEXT:    return %[[B]]
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %a = call @flip(%x) : (tensor<f32>) -> tensor<f32> loc("first")
  %b = stablehlo.composite "my.flip" %a {decomposition = @outer}
      : (tensor<f32>) -> tensor<f32> loc("second")
  return %b : tensor<f32>
}
func.func private @outer(%x: tensor<f32>) -> tensor<f32> {
  %y = call @flip(%x) : (tensor<f32>) -> tensor<f32> loc("inner")
  return %y : tensor<f32>
}
func.func private @flip(%x: tensor<f32>) -> tensor<f32> {
  %y = stablehlo.negate %x : tensor<f32> loc("flip")
  return %y : tensor<f32>
}

// -----

// CHECK-LABEL: func.func @main(
// CHECK:       func.func private @named_by_a_custom_call(
func.func @main() {
  stablehlo.custom_call @any() {called_computations = [@named_by_a_custom_call]} : () -> ()
  return
}
func.func @named_by_a_custom_call() { return }
func.func @unused() { return }

// -----

func.func @main() {
  // expected-error @below {{function @main is recursive}}
  call @main() : () -> ()
  return
}

// -----

func.func private @declared()
func.func @main() {
  // expected-error @below {{function @declared needs a body}}
  call @declared() : () -> ()
  return
}
