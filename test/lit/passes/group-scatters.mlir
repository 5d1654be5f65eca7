// RUN: hloc-opt %s --hloc-group-scatters | FileCheck %s

#rows = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0],
                           scatter_dims_to_operand_dims = [0], index_vector_dim = 1>
#spans = #stablehlo.scatter<update_window_dims = [1],
                            scatter_dims_to_operand_dims = [0], index_vector_dim = 1>

// CHECK-LABEL: func @many_updates_are_sorted_stably(
// CHECK:         %[[SORT:.+]]:2 = "stablehlo.sort"{{.*}}is_stable = true
// CHECK:         "stablehlo.gather"(%{{.+}}, %[[SORT]]#1)
// CHECK:         "stablehlo.gather"(%arg2, %[[SORT]]#1)
// CHECK:         "stablehlo.scatter"
// CHECK:         <{grouped
func.func @many_updates_are_sorted_stably(%x: tensor<9x4xf32>, %i: tensor<200xi32>, %u: tensor<200x4xf32>)
    -> tensor<9x4xf32> attributes {hloc.device = "gpu:0"} {
  %y = "stablehlo.scatter"(%x, %i, %u) <{scatter_dimension_numbers = #rows}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %b : tensor<f32>
  }) : (tensor<9x4xf32>, tensor<200xi32>, tensor<200x4xf32>) -> tensor<9x4xf32>
  return %y : tensor<9x4xf32>
}

// CHECK-LABEL: func @few_unique_overlapping_or_on_a_cpu_are_not(
// CHECK-NOT:     stablehlo.sort
func.func @few_unique_overlapping_or_on_a_cpu_are_not(
    %x: tensor<900x4xf32>, %flat: tensor<900xf32>, %few: tensor<20xi32>, %f: tensor<20x4xf32>,
    %i: tensor<200xi32>, %u: tensor<200x4xf32>) -> (tensor<900x4xf32>, tensor<900xf32>)
    attributes {hloc.device = "gpu:0"} {
  %0 = "stablehlo.scatter"(%x, %few, %f) <{scatter_dimension_numbers = #rows}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %b : tensor<f32>
  }) : (tensor<900x4xf32>, tensor<20xi32>, tensor<20x4xf32>) -> tensor<900x4xf32>
  %1 = "stablehlo.scatter"(%0, %i, %u) <{scatter_dimension_numbers = #rows, unique_indices = true}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %b : tensor<f32>
  }) : (tensor<900x4xf32>, tensor<200xi32>, tensor<200x4xf32>) -> tensor<900x4xf32>
  %2 = "stablehlo.scatter"(%1, %i, %u) <{scatter_dimension_numbers = #rows}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %b : tensor<f32>
  }) {hloc.device = "cpu"} : (tensor<900x4xf32>, tensor<200xi32>, tensor<200x4xf32>) -> tensor<900x4xf32>
  %3 = "stablehlo.scatter"(%flat, %i, %u) <{scatter_dimension_numbers = #spans}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %b : tensor<f32>
  }) : (tensor<900xf32>, tensor<200xi32>, tensor<200x4xf32>) -> tensor<900xf32>
  return %2, %3 : tensor<900x4xf32>, tensor<900xf32>
}
