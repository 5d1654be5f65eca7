// RUN: hloc-opt %s --hloc-fuse --hloc-schedule | FileCheck %s

// CHECK-LABEL: func @an_update_waits_for_other_readers(
// CHECK:         hloc.fusion loop
// CHECK:           stablehlo.exponential
// CHECK:         hloc.fusion update
func.func @an_update_waits_for_other_readers(%x: tensor<9xf32>, %u: tensor<2xf32>, %i: tensor<i32>)
    -> (tensor<9xf32>, tensor<9xf32>) {
  %y = stablehlo.dynamic_update_slice %x, %u, %i : (tensor<9xf32>, tensor<2xf32>, tensor<i32>) -> tensor<9xf32>
  %e = stablehlo.exponential %x : tensor<9xf32>
  return %y, %e : tensor<9xf32>, tensor<9xf32>
}

// CHECK-LABEL: func @a_fill_waits_for_its_first_user(
// CHECK:         stablehlo.exponential
// CHECK:         stablehlo.iota
// CHECK:         hloc.fusion update
func.func @a_fill_waits_for_its_first_user(%x: tensor<9xf32>, %u: tensor<2xf32>, %i: tensor<i32>)
    -> (tensor<9xf32>, tensor<9xf32>) {
  %fill = stablehlo.iota dim = 0 : tensor<9xf32>
  %e = stablehlo.exponential %x : tensor<9xf32>
  %y = stablehlo.dynamic_update_slice %fill, %u, %i : (tensor<9xf32>, tensor<2xf32>, tensor<i32>) -> tensor<9xf32>
  return %y, %e : tensor<9xf32>, tensor<9xf32>
}

// CHECK-LABEL: func @a_reader_that_needs_the_update_comes_after_it(
// CHECK:         hloc.fusion update
// CHECK:         stablehlo.add
func.func @a_reader_that_needs_the_update_comes_after_it(%x: tensor<9xf32>, %u: tensor<2xf32>, %i: tensor<i32>)
    -> tensor<9xf32> {
  %y = stablehlo.dynamic_update_slice %x, %u, %i : (tensor<9xf32>, tensor<2xf32>, tensor<i32>) -> tensor<9xf32>
  %z = stablehlo.add %x, %y : tensor<9xf32>
  return %z : tensor<9xf32>
}

// CHECK-LABEL: func @a_carried_value_is_replaced_after_its_readers(
// CHECK:         } do {
// CHECK:           stablehlo.exponential
// CHECK:           stablehlo.negate
func.func @a_carried_value_is_replaced_after_its_readers(%x: tensor<9xf32>, %more: tensor<i1>) -> tensor<9xf32> {
  %r:2 = stablehlo.while(%a = %x, %b = %x) : tensor<9xf32>, tensor<9xf32> cond {
    stablehlo.return %more : tensor<i1>
  } do {
    %n = stablehlo.negate %a : tensor<9xf32>
    %e = stablehlo.exponential %a : tensor<9xf32>
    stablehlo.return %n, %e : tensor<9xf32>, tensor<9xf32>
  }
  return %r#1 : tensor<9xf32>
}

// CHECK-LABEL: func @checks_on_a_gpu_go_last_in_their_order(
// CHECK:         stablehlo.exponential
// CHECK:         hloc.check {{.*}}first
// CHECK:         hloc.check {{.*}}second
func.func @checks_on_a_gpu_go_last_in_their_order(%x: tensor<9xf32>, %a: tensor<i1>, %b: tensor<i1>)
    -> tensor<9xf32> attributes {hloc.device = "gpu:0"} {
  "hloc.check"(%a) {message = "first"} : (tensor<i1>) -> ()
  "hloc.check"(%b) {message = "second"} : (tensor<i1>) -> ()
  %e = stablehlo.exponential %x : tensor<9xf32>
  return %e : tensor<9xf32>
}

// CHECK-LABEL: func @a_check_on_the_host_stays(
// CHECK:         hloc.check
// CHECK:         stablehlo.exponential
func.func @a_check_on_the_host_stays(%x: tensor<9xf32>, %a: tensor<i1>)
    -> tensor<9xf32> attributes {hloc.device = "cpu"} {
  "hloc.check"(%a) {message = "first"} : (tensor<i1>) -> ()
  %e = stablehlo.exponential %x : tensor<9xf32>
  return %e : tensor<9xf32>
}

// CHECK-LABEL: func @a_check_stays_ahead_of_what_writes_in_place(
// CHECK:         hloc.check
// CHECK:         stablehlo.exponential
func.func @a_check_stays_ahead_of_what_writes_in_place(%x: tensor<9xf32> {hloc.donated_to = 0}, %a: tensor<i1>)
    -> tensor<9xf32> attributes {hloc.device = "gpu:0"} {
  "hloc.check"(%a) {message = "first"} : (tensor<i1>) -> ()
  %e = stablehlo.exponential %x : tensor<9xf32>
  return %e : tensor<9xf32>
}

// CHECK-LABEL: func @a_check_stays_ahead_of_a_loop(
// CHECK:         hloc.check
// CHECK:         stablehlo.while
func.func @a_check_stays_ahead_of_a_loop(%x: tensor<9xf32>, %a: tensor<i1>)
    -> tensor<9xf32> attributes {hloc.device = "gpu:0"} {
  "hloc.check"(%a) {message = "first"} : (tensor<i1>) -> ()
  %e = stablehlo.exponential %x : tensor<9xf32>
  %r = stablehlo.while(%v = %e) : tensor<9xf32> cond {
    stablehlo.return %a : tensor<i1>
  } do {
    %n = stablehlo.negate %v : tensor<9xf32>
    stablehlo.return %n : tensor<9xf32>
  }
  return %r : tensor<9xf32>
}
