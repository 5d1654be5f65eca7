// RUN: hloc-opt %s --hloc-simplify | FileCheck %s

// CHECK-LABEL: func @counts_prunes_and_hoists(
// CHECK:         stablehlo.exponential %arg1
// CHECK:         %{{.+}}:2 = stablehlo.while
// CHECK-SAME:    trip_count = 34
// CHECK-NOT:     stablehlo.exponential
func.func @counts_prunes_and_hoists(%x: tensor<f32>, %w: tensor<f32>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %r:3 = stablehlo.while(%i = %zero, %a = %x, %b = %w) : tensor<i32>, tensor<f32>, tensor<f32>
  cond {
    %limit = stablehlo.constant dense<100> : tensor<i32>
    %more = stablehlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %three = stablehlo.constant dense<3> : tensor<i32>
    %next = stablehlo.add %i, %three : tensor<i32>
    %e = stablehlo.exponential %b : tensor<f32>
    %sum = stablehlo.add %a, %e : tensor<f32>
    stablehlo.return %next, %sum, %b : tensor<i32>, tensor<f32>, tensor<f32>
  }
  return %r#1 : tensor<f32>
}

// CHECK-LABEL: func @a_counter_that_wraps_has_no_count(
// CHECK-NOT:     trip_count
// CHECK:         return
func.func @a_counter_that_wraps_has_no_count() -> tensor<i8> {
  %zero = stablehlo.constant dense<0> : tensor<i8>
  %r = stablehlo.while(%i = %zero) : tensor<i8>
  cond {
    %limit = stablehlo.constant dense<127> : tensor<i8>
    %more = stablehlo.compare LT, %i, %limit : (tensor<i8>, tensor<i8>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %step = stablehlo.constant dense<101> : tensor<i8>
    %next = stablehlo.add %i, %step : tensor<i8>
    stablehlo.return %next : tensor<i8>
  }
  return %r : tensor<i8>
}

// CHECK-LABEL: func @a_negative_index_takes_the_last_branch(
// CHECK-NEXT:    return %arg1
func.func @a_negative_index_takes_the_last_branch(%x: tensor<f32>, %y: tensor<f32>) -> tensor<f32> {
  %index = stablehlo.constant dense<-1> : tensor<i32>
  %r = "stablehlo.case"(%index) ({ stablehlo.return %x : tensor<f32> },
                                 { stablehlo.return %y : tensor<f32> })
      : (tensor<i32>) -> tensor<f32>
  return %r : tensor<f32>
}

// CHECK-LABEL: func @a_counter_is_checked_only_against_what_it_may_reach(
// CHECK-NOT:     "in range"
// CHECK:         hloc.check {{.*}} "may fail"
// CHECK-NOT:     "in range"
func.func @a_counter_is_checked_only_against_what_it_may_reach() {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %last = stablehlo.constant dense<99> : tensor<i32>
  %limit = stablehlo.constant dense<100> : tensor<i32>
  %r = stablehlo.while(%i = %zero) : tensor<i32>
  cond {
    %more = stablehlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %above = stablehlo.compare GE, %i, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %below = stablehlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %early = stablehlo.compare LT, %i, %last : (tensor<i32>, tensor<i32>) -> tensor<i1>
    hloc.check %above, "in range" : tensor<i1>
    hloc.check %early, "may fail" : tensor<i1>
    hloc.check %below, "in range" : tensor<i1>
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next : tensor<i32>
  }
  return
}

// CHECK-LABEL: func @a_limit_that_is_included_is_not_counted_as_excluded(
// CHECK-NOT:     trip_count
// CHECK:         stablehlo.compare LE
func.func @a_limit_that_is_included_is_not_counted_as_excluded(%x: tensor<i32>) -> tensor<i32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %limit = stablehlo.constant dense<100> : tensor<i32>
  %r = stablehlo.while(%i = %zero) : tensor<i32>
  cond {
    %more = stablehlo.compare LE, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next : tensor<i32>
  }
  return %r : tensor<i32>
}

// CHECK-LABEL: func @a_counter_that_doubles_has_no_count(
// CHECK-NOT:     trip_count
// CHECK:         stablehlo.compare LT
func.func @a_counter_that_doubles_has_no_count(%x: tensor<i32>) -> tensor<i32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %limit = stablehlo.constant dense<100> : tensor<i32>
  %r = stablehlo.while(%i = %zero) : tensor<i32>
  cond {
    %more = stablehlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %twice = stablehlo.add %i, %i : tensor<i32>
    %next = stablehlo.add %twice, %one : tensor<i32>
    stablehlo.return %next : tensor<i32>
  }
  return %r : tensor<i32>
}

// CHECK-LABEL: func @a_carried_value_that_jumps_or_wraps_has_no_range(
// CHECK:         hloc.check {{.*}} "jumps"
// CHECK:         hloc.check {{.*}} "wraps"
func.func @a_carried_value_that_jumps_or_wraps_has_no_range() {
  %zero = stablehlo.constant dense<0> : tensor<i8>
  %one = stablehlo.constant dense<1> : tensor<i8>
  %ten = stablehlo.constant dense<10> : tensor<i8>
  %limit = stablehlo.constant dense<20> : tensor<i8>
  %r:3 = stablehlo.while(%i = %zero, %j = %zero, %k = %zero) : tensor<i8>, tensor<i8>, tensor<i8>
  cond {
    %more = stablehlo.compare LT, %i, %limit : (tensor<i8>, tensor<i8>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %small = stablehlo.compare LT, %j, %limit : (tensor<i8>, tensor<i8>) -> tensor<i1>
    %positive = stablehlo.compare GE, %k, %zero : (tensor<i8>, tensor<i8>) -> tensor<i1>
    hloc.check %small, "jumps" : tensor<i1>
    hloc.check %positive, "wraps" : tensor<i1>
    %next = stablehlo.add %i, %one : tensor<i8>
    %square = stablehlo.multiply %j, %j : tensor<i8>
    %jumped = stablehlo.add %square, %one : tensor<i8>
    %wrapped = stablehlo.add %k, %ten : tensor<i8>
    stablehlo.return %next, %jumped, %wrapped : tensor<i8>, tensor<i8>, tensor<i8>
  }
  return
}
