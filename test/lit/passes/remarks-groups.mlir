// RUN: hloc-opt %s --hloc-fuse --hloc-schedule --hloc-insert-copies --hloc-assign-buffers \
// RUN:   --hloc-group-kernels --remarks-filter-missed=hloc -o /dev/null 2>&1 | FileCheck %s

!large = tensor<20000xf32>

// CHECK: shared launch{{.*}}one block cannot do its step
func.func @a_loop_of_large_steps(%x: !large, %go: tensor<i1>) -> !large attributes {hloc.device = "gpu:0"} {
  %y = "stablehlo.while"(%x) <{trip_count = 10}> ({
  ^bb0(%u: !large):
    stablehlo.return %go : tensor<i1>
  }, {
  ^bb0(%u: !large):
    %v = stablehlo.negate %u : !large
    stablehlo.return %v : !large
  }) : (!large) -> !large
  return %y : !large
}

// CHECK: shared launch{{.*}}the next step is too large for one block
func.func @a_small_step_before_a_large_one(%x: tensor<2xf32>) -> tensor<20000x2xf32>
    attributes {hloc.device = "gpu:0"} {
  %e = stablehlo.exponential %x : tensor<2xf32>
  %y = stablehlo.broadcast_in_dim %e, dims = [1] : (tensor<2xf32>) -> tensor<20000x2xf32>
  return %y : tensor<20000x2xf32>
}
