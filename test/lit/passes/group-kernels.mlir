// RUN: hloc-opt %s --hloc-fuse --hloc-schedule --hloc-insert-copies --hloc-assign-buffers \
// RUN:   --hloc-group-kernels --hloc-pack-buffers | FileCheck %s

!large = tensor<20000xf32>
!matrices = tensor<4000x2x2xf32>

// CHECK-LABEL: func @independent_kernels_run_side_by_side(
// CHECK:         hloc.group parallel (%arg0, %arg1)
// CHECK-COUNT-2:   hloc.fusion loop
func.func @independent_kernels_run_side_by_side(%x: !large, %y: tensor<7xf32>) -> (!large, tensor<7xf32>)
    attributes {hloc.device = "gpu:0"} {
  %a = stablehlo.negate %x : !large
  %b = stablehlo.negate %y : tensor<7xf32>
  return %a, %b : !large, tensor<7xf32>
}

// CHECK-LABEL: func @a_cpu_has_no_launches_to_save(
// CHECK-NOT:     hloc.group parallel
func.func @a_cpu_has_no_launches_to_save(%x: !large, %y: tensor<7xf32>) -> (!large, tensor<7xf32>)
    attributes {hloc.device = "cpu"} {
  %a = stablehlo.negate %x : !large
  %b = stablehlo.negate %y : tensor<7xf32>
  return %a, %b : !large, tensor<7xf32>
}

// CHECK-LABEL: func @a_write_waits_for_the_reads_of_its_buffer(
// CHECK-NOT:     hloc.group parallel
func.func @a_write_waits_for_the_reads_of_its_buffer(%x: !large {hloc.donated_to = 1 : i64}, %y: !large)
    -> (!large, !large) attributes {hloc.device = "gpu:0"} {
  %a = stablehlo.reverse %x, dims = [0] : !large
  %b = stablehlo.negate %y : !large
  return %a, %b : !large, !large
}

// CHECK-LABEL: func @a_small_loop_is_one_kernel_with_its_condition_on_chip(
// CHECK-SAME:    #hloc.buffer<temporary at 0 size 0 on "gpu:0">
// CHECK-NEXT:    hloc.group sequence
// CHECK:           stablehlo.while
func.func @a_small_loop_is_one_kernel_with_its_condition_on_chip(%x: tensor<f32>, %limit: tensor<f32>)
    -> tensor<f32> attributes {hloc.device = "gpu:0"} {
  %y = stablehlo.while(%v = %x) : tensor<f32> cond {
    %c = stablehlo.compare LT, %v, %limit : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  } do {
    %next = stablehlo.add %v, %v : tensor<f32>
    stablehlo.return %next : tensor<f32>
  }
  return %y : tensor<f32>
}

// CHECK-LABEL: func @a_large_loop_is_not(
// CHECK-NOT:     hloc.group sequence
func.func @a_large_loop_is_not(%x: !large, %c: tensor<i1>) -> !large attributes {hloc.device = "gpu:0"} {
  %y = stablehlo.while(%v = %x) : !large cond {
    stablehlo.return %c : tensor<i1>
  } do {
    %next = stablehlo.add %v, %v : !large
    stablehlo.return %next : !large
  }
  return %y : !large
}

// CHECK-LABEL: func @a_thread_factors_and_solves_one_matrix(
// CHECK:         hloc.group batch {{.*}}members = 4000
// CHECK:           hloc.fusion cholesky
// CHECK:           hloc.fusion triangular_solve
func.func @a_thread_factors_and_solves_one_matrix(%a: !matrices, %b: !matrices) -> !matrices
    attributes {hloc.device = "gpu:0"} {
  %l, %info = hloc.factor_cholesky %a, lower = true : (!matrices) -> (!matrices, tensor<4000xi32>)
  %x = "stablehlo.triangular_solve"(%l, %b) <{left_side = true, lower = true, unit_diagonal = false,
      transpose_a = #stablehlo<transpose NO_TRANSPOSE>}> : (!matrices, !matrices) -> !matrices
  return %x : !matrices
}

// CHECK-LABEL: func @but_not_with_the_factor_of_another(
// CHECK-NOT:     hloc.group batch
func.func @but_not_with_the_factor_of_another(%a: !matrices, %b: !matrices) -> !matrices
    attributes {hloc.device = "gpu:0"} {
  %l, %info = hloc.factor_cholesky %a, lower = true : (!matrices) -> (!matrices, tensor<4000xi32>)
  %r = stablehlo.reverse %l, dims = [0] : !matrices
  %x = "stablehlo.triangular_solve"(%r, %b) <{left_side = true, lower = true, unit_diagonal = false,
      transpose_a = #stablehlo<transpose NO_TRANSPOSE>}> : (!matrices, !matrices) -> !matrices
  return %x : !matrices
}
