// RUN: hloc-opt %s --hloc-write-out-searches --remarks-filter-missed=hloc --verify-diagnostics \
// RUN:   | FileCheck %s

#one = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>
!t = tensor<64xi32>

// CHECK-LABEL:   func @a_few_lookups_are_written_out(
// CHECK-NOT:       stablehlo.while
// CHECK-COUNT-12:  "stablehlo.gather"
// CHECK-NEXT:      return
func.func @a_few_lookups_are_written_out(%table: !t, %x: !t, %go: tensor<i1>) -> !t
    attributes {hloc.device = "gpu:0"} {
  %y = "stablehlo.while"(%x) <{trip_count = 12}> ({
  ^bb0(%i: !t):
    stablehlo.return %go : tensor<i1>
  }, {
  ^bb0(%i: !t):
    %j = "stablehlo.gather"(%table, %i) <{dimension_numbers = #one, slice_sizes = array<i64: 1>}> : (!t, !t) -> !t
    stablehlo.return %j : !t
  }) : (!t) -> !t
  return %y : !t
}

// CHECK-LABEL:   func @many_trips_a_changing_table_or_a_cpu_keep_the_loop(
// CHECK-COUNT-3:   stablehlo.while
func.func @many_trips_a_changing_table_or_a_cpu_keep_the_loop(%table: !t, %x: !t, %go: tensor<i1>) -> !t
    attributes {hloc.device = "gpu:0"} {
  // expected-remark @+1 {{they are too many}}
  %0 = "stablehlo.while"(%x) <{trip_count = 100}> ({
  ^bb0(%i: !t):
    stablehlo.return %go : tensor<i1>
  }, {
  ^bb0(%i: !t):
    %j = "stablehlo.gather"(%table, %i) <{dimension_numbers = #one, slice_sizes = array<i64: 1>}> : (!t, !t) -> !t
    stablehlo.return %j : !t
  }) : (!t) -> !t
  %1 = "stablehlo.while"(%0) <{trip_count = 12}> ({
  ^bb0(%i: !t):
    stablehlo.return %go : tensor<i1>
  }, {
  ^bb0(%i: !t):
    %j = "stablehlo.gather"(%i, %i) <{dimension_numbers = #one, slice_sizes = array<i64: 1>}> : (!t, !t) -> !t
    stablehlo.return %j : !t
  }) : (!t) -> !t
  %2 = "stablehlo.while"(%1) <{trip_count = 12}> ({
  ^bb0(%i: !t):
    stablehlo.return %go : tensor<i1>
  }, {
  ^bb0(%i: !t):
    %j = "stablehlo.gather"(%table, %i) <{dimension_numbers = #one, slice_sizes = array<i64: 1>}> : (!t, !t) -> !t
    stablehlo.return %j : !t
  }) {hloc.device = "cpu"} : (!t) -> !t
  return %2 : !t
}
