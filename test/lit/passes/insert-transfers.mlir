// RUN: hloc-opt %s --hloc-insert-transfers --hloc-simplify --hloc-insert-transfers | FileCheck %s

// CHECK-LABEL: func @each_device_gets_one_copy_and_its_own_constant(
// CHECK-SAME:    tensor<4xf32> {hloc.device = "gpu:1"}
// CHECK-DAG:     stablehlo.constant {hloc.device = "cpu"}
// CHECK-DAG:     stablehlo.constant {hloc.device = "gpu:1"}
// CHECK:         %[[A:.+]] = stablehlo.add %arg0
// CHECK-NEXT:    %[[COPY:.+]] = hloc.copy %[[A]] {hloc.device = "cpu"}
// CHECK-NEXT:    stablehlo.add %[[COPY]],
// CHECK-NEXT:    stablehlo.multiply %[[COPY]],
func.func @each_device_gets_one_copy_and_its_own_constant(%x: tensor<4xf32>) -> tensor<4xf32>
    attributes {hloc.device = "gpu:0"} {
  %c = stablehlo.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %a = stablehlo.add %x, %c {hloc.device = "gpu:1"} : tensor<4xf32>
  %b = stablehlo.add %a, %c {hloc.device = "cpu"} : tensor<4xf32>
  %d = stablehlo.multiply %a, %b {hloc.device = "cpu"} : tensor<4xf32>
  return %d : tensor<4xf32>
}

// CHECK-LABEL: func @nothing_cancels_across_devices(
// CHECK-NEXT:    stablehlo.negate
// CHECK-NEXT:    hloc.copy
// CHECK-NEXT:    stablehlo.negate
func.func @nothing_cancels_across_devices(%x: tensor<f32>) -> tensor<f32> attributes {hloc.device = "cpu"} {
  %a = stablehlo.negate %x {hloc.device = "gpu:0"} : tensor<f32>
  %b = stablehlo.negate %a {hloc.device = "cpu"} : tensor<f32>
  return %b : tensor<f32>
}

// CHECK-LABEL: func @an_argument_that_has_a_device_keeps_it(
// CHECK-SAME:    tensor<f32> {hloc.device = "cpu"}
// CHECK-NEXT:    hloc.copy %arg0
func.func @an_argument_that_has_a_device_keeps_it(%x: tensor<f32> {hloc.device = "cpu"}) -> tensor<f32>
    attributes {hloc.device = "gpu:0"} {
  %y = stablehlo.negate %x {hloc.device = "gpu:1"} : tensor<f32>
  return %y : tensor<f32>
}
