// RUN: hloc-opt %s --hloc-flatten-tuples | FileCheck %s --implicit-check-not='tuple' --implicit-check-not=token

!pair = tuple<tensor<i1>, tuple<tensor<f32>, !stablehlo.token>>
!inner = tuple<tensor<f32>, !stablehlo.token>

// CHECK-LABEL: func @through_a_loop(
// CHECK-SAME:    %[[P:.+]]: tensor<i1>, %[[X:.+]]: tensor<f32>
// CHECK:         %[[R:.+]]:2 = stablehlo.while(%[[Q:.+]] = %[[P]], %[[Y:.+]] = %[[X]])
// CHECK:           stablehlo.return %[[Q]] :
// CHECK:           stablehlo.return %[[Q]], %[[Y]] :
// CHECK:         return %[[R]]#1
func.func @through_a_loop(%p: tensor<i1>, %x: tensor<f32>) -> tensor<f32> {
  %first = stablehlo.create_token : !stablehlo.token
  %order = stablehlo.after_all %first, %first : !stablehlo.token
  %inner = stablehlo.tuple %x, %order : !inner
  %pair = stablehlo.tuple %p, %inner : !pair
  %r = stablehlo.while(%t = %pair) : !pair
  cond {
    %q = stablehlo.get_tuple_element %t[0] : (!pair) -> tensor<i1>
    stablehlo.return %q : tensor<i1>
  } do {
    stablehlo.return %t : !pair
  }
  %a = stablehlo.get_tuple_element %r[1] : (!pair) -> !inner
  %b = stablehlo.get_tuple_element %a[0] : (!inner) -> tensor<f32>
  return %b : tensor<f32>
}

// CHECK-LABEL: func @from_branches_and_calls(
// CHECK:         %[[R:.+]] = "stablehlo.case"
// CHECK:           %[[C:.+]] = stablehlo.custom_call @f() : () -> tensor<f32>
// CHECK:           stablehlo.return %[[C]]
// CHECK:         return %[[R]]
func.func @from_branches_and_calls(%i: tensor<i32>) -> tensor<f32> {
  %r = "stablehlo.case"(%i) ({
    %c = stablehlo.custom_call @f() : () -> !inner
    stablehlo.return %c : !inner
  }) : (tensor<i32>) -> !inner
  %x = stablehlo.get_tuple_element %r[0] : (!inner) -> tensor<f32>
  return %x : tensor<f32>
}
