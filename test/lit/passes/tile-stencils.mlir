// RUN: hloc-opt %s --hloc-fuse --hloc-tile-stencils --remarks-filter-missed=hloc 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=REMARK --input-file %t

!u = tensor<100000xf32>
!inner = tensor<99998xf32>

// CHECK-LABEL: func @neighbours_come_from_a_tile(
// CHECK:         hloc.fusion stencil
// CHECK:         "hloc.stencil"{{.*}}high = array<i64: 2>, low = array<i64: 0>{{.*}}steps = 1 :
func.func @neighbours_come_from_a_tile(%u: !u) -> !inner attributes {hloc.device = "gpu:0"} {
  %a = stablehlo.slice %u [0:99998] : (!u) -> !inner
  %b = stablehlo.slice %u [1:99999] : (!u) -> !inner
  %c = stablehlo.slice %u [2:100000] : (!u) -> !inner
  %s = stablehlo.add %a, %b : !inner
  %t = stablehlo.add %s, %c : !inner
  return %t : !inner
}

// CHECK-LABEL: func @a_loop_that_rolls_is_one_kernel(
// CHECK-NOT:     stablehlo.while
// CHECK:         "hloc.stencil"{{.*}}high = array<i64: 0>, low = array<i64: -2>{{.*}}steps = 10 :
func.func @a_loop_that_rolls_is_one_kernel(%x: !u, %go: tensor<i1>) -> !u attributes {hloc.device = "gpu:0"} {
  %y = "stablehlo.while"(%x) <{trip_count = 10}> ({
  ^bb0(%u: !u):
    stablehlo.return %go : tensor<i1>
  }, {
  ^bb0(%u: !u):
    %end = stablehlo.slice %u [99998:100000] : (!u) -> tensor<2xf32>
    %rest = stablehlo.slice %u [0:99998] : (!u) -> !inner
    %rolled = stablehlo.concatenate %end, %rest, dim = 0 : (tensor<2xf32>, !inner) -> !u
    %sum = stablehlo.add %u, %rolled : !u
    stablehlo.return %sum : !u
  }) : (!u) -> !u
  return %y : !u
}

// CHECK-LABEL: func @a_far_read_or_a_cpu_gets_no_tiles(
// CHECK-NOT:     hloc.stencil
func.func @a_far_read_or_a_cpu_gets_no_tiles(%x: !u, %go: tensor<i1>) -> !inner {
  %u = "stablehlo.while"(%x) <{trip_count = 10}> ({
  ^bb0(%v: !u):
    stablehlo.return %go : tensor<i1>
  }, {
  ^bb0(%v: !u):
    %mirror = stablehlo.reverse %v, dims = [0] : !u
    %sum = stablehlo.add %v, %mirror : !u
    stablehlo.return %sum : !u
  }) {hloc.device = "gpu:0"} : (!u) -> !u
  %a = stablehlo.slice %u [0:99998] : (!u) -> !inner
  %b = stablehlo.slice %u [1:99999] : (!u) -> !inner
  %c = stablehlo.slice %u [2:100000] : (!u) -> !inner
  %s = stablehlo.add %a, %b : !inner
  %t = stablehlo.add %s, %c : !inner
  return %t : !inner
}

!v = tensor<200x200x200xf32>
!w = tensor<140x140x140xf32>

// CHECK-LABEL: func @nor_does_a_wide_halo(
// CHECK-NOT:     hloc.stencil
// REMARK: halos would cost more than they save
func.func @nor_does_a_wide_halo(%u: !v) -> !w attributes {hloc.device = "gpu:0"} {
  %a = stablehlo.slice %u [0:140, 0:140, 0:140] : (!v) -> !w
  %b = stablehlo.slice %u [30:170, 30:170, 30:170] : (!v) -> !w
  %c = stablehlo.slice %u [60:200, 60:200, 60:200] : (!v) -> !w
  %s = stablehlo.add %a, %b : !w
  %t = stablehlo.add %s, %c : !w
  return %t : !w
}
