// RUN: hloc-opt %s --hloc-keep-contractions | FileCheck %s

!t = tensor<4xf32>

// CHECK-LABEL: func @the_sum_stays_the_only_user(
// CHECK-NEXT:    %[[SEEN:.+]] = stablehlo.multiply
// CHECK-NEXT:    %[[USED:.+]] = stablehlo.multiply
// CHECK-NEXT:    hloc.probe 0 %[[SEEN]]
// CHECK-NEXT:    stablehlo.reshape %[[SEEN]]
// CHECK-NEXT:    hloc.probe 1
// CHECK-NEXT:    stablehlo.add %[[USED]]
func.func @the_sum_stays_the_only_user(%x: !t) -> !t {
  %p = stablehlo.multiply %x, %x : !t
  hloc.probe 0 %p : !t
  %r = stablehlo.reshape %p : (!t) -> tensor<2x2xf32>
  hloc.probe 1 %r : tensor<2x2xf32>
  %s = stablehlo.add %p, %x : !t
  return %s : !t
}

// CHECK-LABEL: func @a_product_that_is_rounded_anyway_is_shared(
// CHECK-NEXT:    stablehlo.multiply
// CHECK-NEXT:    hloc.probe
func.func @a_product_that_is_rounded_anyway_is_shared(%x: !t) -> (!t, !t) {
  %p = stablehlo.multiply %x, %x : !t
  hloc.probe 0 %p : !t
  %s = stablehlo.add %p, %x : !t
  return %s, %p : !t, !t
}
