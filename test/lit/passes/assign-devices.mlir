// RUN: hloc-opt %s --hloc-assign-devices='device=gpu:0 place=placed*=gpu:3' 2>%t.err | FileCheck %s
// RUN: FileCheck %s --check-prefix=WARN < %t.err
// RUN: not hloc-opt %s --hloc-assign-devices='device=cpu strict' 2>&1 | FileCheck %s --check-prefix=STRICT
// RUN: not hloc-opt %s --hloc-assign-devices=device=tpu 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: 'tpu' is no device; use cpu or gpu:N

// CHECK-LABEL: func @one_device_marks_only_the_function(
// CHECK-SAME:    hloc.device = "gpu:7"
// CHECK-SAME:    ["only", "/device:GPU:7", "gpu:7", "the graph's request"]
// CHECK-NEXT:    stablehlo.negate %arg0 :
// STRICT: error: 1 node cannot run on the device asked for
// STRICT: 'only' would move to cpu, because the target has no GPU
func.func @one_device_marks_only_the_function(%x: tensor<f32>) -> tensor<f32> {
  %y = stablehlo.negate %x : tensor<f32> loc(fused<{device = "/device:GPU:7"}>["only"])
  return %y : tensor<f32>
}

// CHECK-LABEL: func @spellings(
// CHECK-SAME:    {{ \{$}}
// CHECK-NEXT:    "gpu:1"
// CHECK-NEXT:    "cpu"
// CHECK-NEXT:    "gpu:0"
// CHECK-NEXT:    "gpu:0"
// CHECK-NEXT:    "gpu:0"
// WARN: warning: 1 node cannot run on the device asked for
// WARN: 'e' moved to gpu:0, because hloc has no device '/device:TPU:0'
func.func @spellings(%x: tensor<f32>) {
  %a = stablehlo.negate %x : tensor<f32>
      loc(fused<{device = "/job:localhost/replica:0/task:0/device:GPU:1"}>["a"])
  %b = stablehlo.negate %x : tensor<f32> loc(fused<{device = "/cpu:0"}>["b"])
  %c = stablehlo.negate %x : tensor<f32> loc(fused<{device = "/device:GPU:*"}>["c"])
  %d = stablehlo.negate %x : tensor<f32> loc(fused<{device = "/job:worker"}>["d"])
  %e = stablehlo.negate %x : tensor<f32> loc(fused<{device = "/device:TPU:0"}>["e"])
  return
}

// CHECK-LABEL: func @variable_beats_colocation_beats_place_beats_request(
// CHECK-SAME:    ["placed", "cpu", "gpu:3", "--place placed*=gpu:3"]
// CHECK-SAME:    ["placed_follower", "", "gpu:1", "it is colocated with 'anchor'"]
// CHECK-SAME:    ["read", "cpu", "gpu:2", "it touches variable 'v'"]
// CHECK-NOT:     hloc.copy
// WARN: warning: 2 nodes cannot run on the device asked for
func.func @variable_beats_colocation_beats_place_beats_request(
    %v: tensor<f32> {hloc.variable = "v"} loc(fused<{device = "gpu:2"}>["v"])) -> tensor<f32> {
  %a = stablehlo.negate %v : tensor<f32> loc(fused<{device = "cpu"}>["placed"])
  %b = stablehlo.negate %v : tensor<f32> loc(fused<{device = "gpu:1"}>["anchor"])
  %c = stablehlo.negate %v : tensor<f32> loc(fused<{colocate_with = "anchor"}>["placed_follower"])
  %d = hloc.copy %v : tensor<f32> loc(fused<{device = "cpu", variable = "v"}>["read"])
  return %d : tensor<f32>
}
