// RUN: hloc-opt %s --hloc-assign-devices=device=gpu:1 | FileCheck %s
// RUN: not hloc-opt %s --hloc-assign-devices=device=tpu 2>&1 | FileCheck %s --check-prefix=BAD

// CHECK-LABEL: func @takes_the_default(
// CHECK-SAME:    hloc.device = "gpu:1"
// BAD: 'tpu' is no device; use cpu or gpu:N
func.func @takes_the_default(%x: tensor<f32>) -> tensor<f32> {
  return %x : tensor<f32>
}
