// RUN: hloc-opt %s --hloc-fuse --hloc-schedule | FileCheck %s

!t = tensor<9xf32>

// CHECK-LABEL: func @a_gpu_is_given_its_work_before_the_host_waits(
// CHECK:         hloc.fusion
// CHECK:         hloc.check
func.func @a_gpu_is_given_its_work_before_the_host_waits(%ok: tensor<i1>, %x: !t) -> !t
    attributes {hloc.device = "gpu:0"} {
  hloc.check %ok, "fails" : tensor<i1>
  %e = stablehlo.exponential %x : !t
  return %e : !t
}

// CHECK-LABEL: func @a_failed_check_leaves_a_donated_input_alone(
// CHECK:         hloc.check
// CHECK:         hloc.fusion
func.func @a_failed_check_leaves_a_donated_input_alone(%ok: tensor<i1>, %x: !t {hloc.donated_to = 0}) -> !t
    attributes {hloc.device = "gpu:0"} {
  hloc.check %ok, "fails" : tensor<i1>
  %e = stablehlo.exponential %x : !t
  return %e : !t
}
