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

// The first check's condition comes of an update, which waits for the exponential.
// CHECK-LABEL: func @a_check_waits_for_the_one_before_it(
// CHECK:         stablehlo.exponential
// CHECK:         hloc.check {{.*}}first
// CHECK:         hloc.check {{.*}}second
func.func @a_check_waits_for_the_one_before_it(%ok: tensor<i1>, %x: !t, %u: tensor<2xf32>, %i: tensor<i32>)
    -> (!t, !t) attributes {hloc.device = "cpu"} {
  %y = stablehlo.dynamic_update_slice %x, %u, %i : (!t, tensor<2xf32>, tensor<i32>) -> !t
  %head = stablehlo.slice %y [0:1] : (!t) -> tensor<1xf32>
  %scalar = stablehlo.reshape %head : (tensor<1xf32>) -> tensor<f32>
  %finite = stablehlo.is_finite %scalar : (tensor<f32>) -> tensor<i1>
  hloc.check %finite, "first" : tensor<i1>
  hloc.check %ok, "second" : tensor<i1>
  %e = stablehlo.exponential %x : !t
  return %y, %e : !t, !t
}
