// RUN: hloc-opt %s --hloc-call-collectives | FileCheck %s
// RUN: hloc-opt %s --hloc-call-collectives --hloc-fuse --hloc-schedule | FileCheck %s --check-prefix=ORDER

// CHECK-LABEL: @a_cpu_sums_in_place_at_once
// CHECK-NEXT: %[[Y:.+]] = hloc.library_call collective[{{.*}}](%arg0){{.*}}overwrites = 0
// CHECK-NEXT: return %[[Y]]
func.func @a_cpu_sums_in_place_at_once(%x: tensor<8xf32>) -> tensor<8xf32> attributes {hloc.devices = 4} {
  %y = hloc.collective all_sum %x <size = 4, axes = [4, 1]> : (tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: @a_gpu_works_while_it_gathers
// CHECK-NEXT: %[[Y:.+]] = hloc.library_call collective[{{.*}}](%arg0)
// CHECK-NEXT: collective_wait[](%[[Y]], %arg0)
// ORDER-LABEL: @a_gpu_works_while_it_gathers
// ORDER: collective[{{.*}}](
// ORDER: stablehlo.sine
// ORDER: collective_wait
// ORDER: stablehlo.cosine
func.func @a_gpu_works_while_it_gathers(%x: tensor<8xf32>, %other: tensor<99xf32>) -> (tensor<4x8xf32>, tensor<99xf32>)
    attributes {hloc.devices = 4, hloc.device = "gpu:0"} {
  %y = hloc.collective all_gather %x <size = 4, axes = [4, 1]> : (tensor<8xf32>) -> tensor<4x8xf32>
  %z = stablehlo.cosine %y : tensor<4x8xf32>
  %w = stablehlo.sine %other : tensor<99xf32>
  return %z, %w : tensor<4x8xf32>, tensor<99xf32>
}
