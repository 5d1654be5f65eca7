// RUN: hloc-opt %s --hloc-refine-shapes --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func @sizes_are_computed(
// CHECK-SAME:    -> tensor<8xf32>
// CHECK-NOT:     custom_call
// CHECK:         stablehlo.constant {{.*}}7.0{{.*}} : tensor<8xf32>
func.func @sizes_are_computed(%x: tensor<4xf32>) -> tensor<?xf32> {
  %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<4xf32>) -> tensor<i32>
  %m = stablehlo.add %n, %n : tensor<i32>
  %ok = stablehlo.compare GT, %m, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
  stablehlo.custom_call @shape_assertion(%ok) {error_message = "no"} : (tensor<i1>) -> ()
  %s = stablehlo.reshape %m : (tensor<i32>) -> tensor<1xi32>
  %i = stablehlo.dynamic_iota %s, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>
  return %i : tensor<?xf32>
}

// -----

// CHECK-LABEL: func @a_loop_carries_a_size(
// CHECK-SAME:    -> tensor<3xf32>
// CHECK:         stablehlo.while
// CHECK:         stablehlo.add {{.*}} : tensor<3xf32>
func.func @a_loop_carries_a_size(%p: tensor<i1>) -> tensor<?xf32> {
  %s = stablehlo.constant dense<3> : tensor<1xi32>
  %i = stablehlo.dynamic_iota %s, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>
  %r:2 = stablehlo.while(%t = %s, %x = %i) : tensor<1xi32>, tensor<?xf32>
  cond {
    stablehlo.return %p : tensor<i1>
  } do {
    %j = stablehlo.dynamic_iota %t, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>
    %y = stablehlo.add %x, %j : tensor<?xf32>
    stablehlo.return %t, %y : tensor<1xi32>, tensor<?xf32>
  }
  return %r#1 : tensor<?xf32>
}

// -----

// CHECK-LABEL: func @an_index_out_of_range_takes_the_last_branch(
// CHECK-NOT:     custom_call
// CHECK:         stablehlo.negate
func.func @an_index_out_of_range_takes_the_last_branch(%x: tensor<f32>) -> tensor<f32> {
  %i = stablehlo.constant dense<-1> : tensor<i32>
  %r = "stablehlo.case"(%i) ({
    %0 = stablehlo.custom_call @other(%x) : (tensor<f32>) -> tensor<f32>
    stablehlo.return %0 : tensor<f32>
  }, {
    %0 = stablehlo.negate %x : tensor<f32>
    stablehlo.return %0 : tensor<f32>
  }) : (tensor<i32>) -> tensor<f32>
  return %r : tensor<f32>
}

// -----

// CHECK-LABEL: func @a_call_takes_its_shapes_from_operands(
// CHECK:         custom_call @mine(%arg0) : (tensor<f32>) -> tensor<2x5xf32>
func.func @a_call_takes_its_shapes_from_operands(%x: tensor<f32>) -> tensor<?x5xf32> {
  %s = stablehlo.constant dense<[2, 5]> : tensor<2xi32>
  %r = stablehlo.custom_call @mine(%x, %s) {indices_of_shape_operands = dense<1> : tensor<1xi64>}
      : (tensor<f32>, tensor<2xi32>) -> tensor<?x5xf32>
  return %r : tensor<?x5xf32>
}

// -----

// CHECK-LABEL: func @a_call_that_stands_for_an_op(
// CHECK:         chlo.top_k(%arg0, k = 2) {{.*}} -> (tensor<3x2xf32>, tensor<3x2xi32>)
func.func @a_call_that_stands_for_an_op(%x: tensor<3x5xf32>) -> tensor<?x2xi32> {
  %r:2 = stablehlo.custom_call @mhlo.topk(%x) {mhlo.attributes = {k = 2 : i64, largest = true}}
      : (tensor<3x5xf32>) -> (tensor<?x2xf32>, tensor<?x2xi32>)
  return %r#1 : tensor<?x2xi32>
}

// -----

func.func @a_failed_assertion_has_its_values(%x: tensor<4xf32>) {
  %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<4xf32>) -> tensor<i32>
  %m = stablehlo.negate %n : tensor<i32>
  %ok = stablehlo.compare GT, %m, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
  // expected-error @+1 {{-4 is not above 4, nor {2}.}}
  stablehlo.custom_call @shape_assertion(%ok, %n, %m)
      {error_message = "{1} is not above {0}, nor {2}."} : (tensor<i1>, tensor<i32>, tensor<i32>) -> ()
  return
}

// -----

func.func @a_size_from_data_is_refused(%s: tensor<1xi32>) -> tensor<?xf32> {
  // expected-error @+1 {{do not follow from the shapes of the inputs}}
  %i = stablehlo.dynamic_iota %s, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>
  return %i : tensor<?xf32>
}

// -----

func.func @sizes_must_agree(%x: tensor<4xf32>) -> tensor<?xf32> {
  %s = stablehlo.constant dense<3> : tensor<1xi32>
  %i = stablehlo.dynamic_iota %s, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>
  // expected-error @+1 {{must have one shape, but have [4] and [3]}}
  %y = stablehlo.add %x, %i : (tensor<4xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
