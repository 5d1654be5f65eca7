// RUN: hloc-opt %s --hloc-partition --remarks-filter-missed=hloc --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @a_cut_sum_is_all_reduced
// CHECK-SAME: (%[[X:.+]]: tensor<8x16xf32> {{.*}}, %[[W:.+]]: tensor<16x8xf32>
// CHECK: %[[P:.+]] = stablehlo.dot_general %[[X]], %[[W]]
// CHECK: %[[Y:.+]] = hloc.collective all_sum %[[P]]
// CHECK-NEXT: return %[[Y]]
func.func @a_cut_sum_is_all_reduced(%x: tensor<8x64xf32>, %w: tensor<64x8xf32>) -> tensor<8x8xf32> attributes {hloc.devices = 4} {
  %s = hloc.shard %x <[], [4:1]> : (tensor<8x64xf32>) -> tensor<8x64xf32>
  %y = stablehlo.dot_general %s, %w, contracting_dims = [1] x [0] : (tensor<8x64xf32>, tensor<64x8xf32>) -> tensor<8x8xf32>
  %r = hloc.shard %y <[], []> : (tensor<8x8xf32>) -> tensor<8x8xf32>
  return %r : tensor<8x8xf32>
}

// CHECK-LABEL: @or_scattered_if_only_a_part_is_wanted
// CHECK-NOT: all_sum
// CHECK: hloc.collective sum_scatter {{.*}} -> tensor<2x8xf32>
func.func @or_scattered_if_only_a_part_is_wanted(%x: tensor<8x8x64xf32>, %zero: tensor<f32>) -> tensor<8x8xf32> attributes {hloc.devices = 4} {
  %s = hloc.shard %x <[], [], [4:1]> : (tensor<8x8x64xf32>) -> tensor<8x8x64xf32>
  %c = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.reduce(%s init: %c) applies stablehlo.add across dimensions = [2] : (tensor<8x8x64xf32>, tensor<f32>) -> tensor<8x8xf32>
  %r = hloc.shard %y <[4:1], []> : (tensor<8x8xf32>) -> tensor<8x8xf32>
  return %r : tensor<8x8xf32>
}

// CHECK-LABEL: @uneven_shards_are_padded
// CHECK-SAME: tensor<3x2xf32> {{.*}}hloc.whole_shape = array<i64: 10, 2>
// CHECK-NOT: hloc.collective
// CHECK: stablehlo.transpose {{.*}} -> tensor<2x3xf32>
// CHECK-NEXT: return
func.func @uneven_shards_are_padded(%x: tensor<10x2xf32>) -> tensor<2x10xf32> attributes {hloc.devices = 4} {
  %t = stablehlo.transpose %x, dims = [1, 0] : (tensor<10x2xf32>) -> tensor<2x10xf32>
  %r = hloc.shard %t <[], [4:1]> : (tensor<2x10xf32>) -> tensor<2x10xf32>
  return %r : tensor<2x10xf32>
}

// CHECK-LABEL: @an_axis_changes_its_dimension_in_one_exchange
// CHECK-NOT: all_gather
// CHECK: hloc.collective all_to_all
// CHECK-NOT: hloc.collective
func.func @an_axis_changes_its_dimension_in_one_exchange(%x: tensor<8x8xf32>) -> tensor<8x8xf32> attributes {hloc.devices = 4} {
  %s = hloc.shard %x <[4:1], []> : (tensor<8x8xf32>) -> tensor<8x8xf32>
  %r = hloc.shard %s <[], [4:1]> : (tensor<8x8xf32>) -> tensor<8x8xf32>
  return %r : tensor<8x8xf32>
}

// CHECK-LABEL: @a_shift_takes_one_row_from_a_neighbour
// CHECK: hloc.collective permute {{.*}} -> tensor<1x5xf32>
// CHECK-NOT: hloc.collective
func.func @a_shift_takes_one_row_from_a_neighbour(%x: tensor<32x5xf32>) -> tensor<31x5xf32> attributes {hloc.devices = 4} {
  %s = hloc.shard %x <[4:1], []> : (tensor<32x5xf32>) -> tensor<32x5xf32>
  %y = stablehlo.slice %s [1:32, 0:5] : (tensor<32x5xf32>) -> tensor<31x5xf32>
  %r = hloc.shard %y <[4:1], []> : (tensor<31x5xf32>) -> tensor<31x5xf32>
  return %r : tensor<31x5xf32>
}

// CHECK-LABEL: @a_running_total_gathers_only_totals
// CHECK: hloc.collective all_gather {{.*}} -> tensor<4x1xf32>
// CHECK-NOT: hloc.collective
func.func @a_running_total_gathers_only_totals(%x: tensor<32xf32>) -> tensor<32xf32> attributes {hloc.devices = 4} {
  %s = hloc.shard %x <[4:1]> : (tensor<32xf32>) -> tensor<32xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = "stablehlo.reduce_window"(%s, %zero) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) {window_dimensions = array<i64: 32>, padding = dense<[[31, 0]]> : tensor<1x2xi64>} : (tensor<32xf32>, tensor<f32>) -> tensor<32xf32>
  return %y : tensor<32xf32>
}

// CHECK-LABEL: @what_cannot_be_split_is_gathered
// CHECK: hloc.collective all_gather
// CHECK: hloc.factor_cholesky {{.*}}(tensor<8x8xf32>)
func.func @what_cannot_be_split_is_gathered(%x: tensor<8x8xf32>) -> tensor<8x8xf32> attributes {hloc.devices = 4} {
  %s = hloc.shard %x <[4:1], []> : (tensor<8x8xf32>) -> tensor<8x8xf32>
  // expected-remark @+1 {{it cannot be split along dimension 0 of operand 0, which is gathered}}
  %y:2 = hloc.factor_cholesky %s, lower = true : (tensor<8x8xf32>) -> (tensor<8x8xf32>, tensor<i32>)
  return %y#0 : tensor<8x8xf32>
}

// CHECK-LABEL: @manual_code_takes_its_shard_and_the_device_number
// CHECK-SAME: (%{{.+}}: tensor<2xi64> {{.*}}, %[[N:.+]]: tensor<i64> {hloc.device_number})
// CHECK-NOT: hloc.collective
// CHECK: stablehlo.broadcast_in_dim %[[N]]
func.func @manual_code_takes_its_shard_and_the_device_number(%x: tensor<8xi64>) -> tensor<8xi64> attributes {hloc.devices = 4} {
  %own = hloc.to_local %x <[4:1]> manual [4, 1] : (tensor<8xi64>) -> tensor<2xi64>
  %n = hloc.device_number : tensor<i64>
  %b = stablehlo.broadcast_in_dim %n, dims = [] : (tensor<i64>) -> tensor<2xi64>
  %y = stablehlo.add %own, %b : tensor<2xi64>
  %r = hloc.to_whole %y <[4:1]> manual [4, 1] : (tensor<2xi64>) -> tensor<8xi64>
  return %r : tensor<8xi64>
}
