// RUN: hloc-opt %s --allow-unregistered-dialect --split-input-file --hloc-expand-ops --verify-diagnostics | FileCheck %s

!v = tensor<4xf32>
!one = tensor<1xi32>

// CHECK-LABEL: func @broadcasts_become_explicit(
// CHECK:         %[[W:.+]] = stablehlo.broadcast_in_dim %arg1, dims = [1]
// CHECK:         chlo.zeta %arg0, %[[W]]
func.func @broadcasts_become_explicit(%m: tensor<3x4xf32>, %v: !v) {
  %0 = chlo.broadcast_zeta %m, %v : (tensor<3x4xf32>, !v) -> tensor<3x4xf32>
  return
}

// CHECK-LABEL: func @constants(
// CHECK:         stablehlo.constant dense<2> : tensor<i8>
// CHECK:         stablehlo.constant dense<7> : tensor<4xi32>
// CHECK:         %[[X:.+]] = stablehlo.constant dense<1.000000e+00> : tensor<4xf32>
// CHECK:         %[[Y:.+]] = stablehlo.constant dense<-2.000000e+00> : tensor<4xf32>
// CHECK:         stablehlo.complex %[[X]], %[[Y]]
// CHECK:         stablehlo.constant dense<4> : tensor<i32>
func.func @constants(%v: !v) {
  %0 = chlo.constant dense<2> : tensor<i8>
  %1 = "chlo.constant_like"(%v) {value = 7 : i32} : (!v) -> tensor<4xi32>
  %2 = "chlo.constant_like"(%v) {value = #complex.number<:f32 1.0, -2.0>}
      : (!v) -> tensor<4xcomplex<f32>>
  %3 = stablehlo.get_dimension_size %v, dim = 0 : (!v) -> tensor<i32>
  return
}

// CHECK-LABEL: func @constant_shapes_become_attributes(
// CHECK:         stablehlo.pad %arg0, %arg1, low = [1], high = [3], interior = [1]
// CHECK:         stablehlo.slice %arg0 [1:3]
// CHECK:         stablehlo.slice %arg0 [0:3]
func.func @constant_shapes_become_attributes(%v: !v, %s: tensor<f32>) {
  %1 = stablehlo.constant dense<1> : !one
  %3 = stablehlo.constant dense<3> : !one
  %n = stablehlo.constant dense<3> : tensor<i32>
  %a = stablehlo.dynamic_pad %v, %s, %1, %3, %1 : (!v, tensor<f32>, !one, !one, !one) -> tensor<11xf32>
  %b = stablehlo.real_dynamic_slice %v, %1, %3, %1 : (!v, !one, !one, !one) -> tensor<2xf32>
  %c = stablehlo.set_dimension_size %v, %n, dim = 0 : (!v, tensor<i32>) -> tensor<3xf32>
  return
}

// CHECK-LABEL: func @a_static_result_gives_the_shape(
// CHECK:         stablehlo.reshape %arg0 : (tensor<4xf32>) -> tensor<2x2xf32>
// CHECK:         stablehlo.iota dim = 1 : tensor<2x3xi8>
// CHECK:         stablehlo.broadcast_in_dim %arg0, dims = [0]
// CHECK:         "stablehlo.gather"{{.*}}slice_sizes = array<i64: 3>
func.func @a_static_result_gives_the_shape(%v: !v, %shape: tensor<2xi32>, %i: !one) {
  %0 = stablehlo.dynamic_reshape %v, %shape : (!v, tensor<2xi32>) -> tensor<2x2xf32>
  %1 = stablehlo.dynamic_iota %shape, dim = 1 : (tensor<2xi32>) -> tensor<2x3xi8>
  %2 = stablehlo.dynamic_broadcast_in_dim %v, %shape, dims = [0] : (!v, tensor<2xi32>) -> tensor<4x2xf32>
  %3 = "stablehlo.dynamic_gather"(%v, %i, %i) {dimension_numbers =
      #stablehlo.gather<offset_dims = [0], start_index_map = [0]>} : (!v, !one, !one) -> tensor<3xf32>
  return
}

// CHECK-LABEL: func @one_participant_keeps_its_data(
// CHECK-NEXT:    %[[WIDE:.+]] = stablehlo.convert %arg0
// CHECK-NEXT:    %[[NONE:.+]] = stablehlo.constant dense<0.000000e+00>
// CHECK-NEXT:    %[[ID:.+]] = stablehlo.constant dense<0>
// CHECK-NEXT:    return %[[WIDE]], %[[NONE]], %[[ID]]
func.func @one_participant_keeps_its_data(%v: !v) -> (tensor<4xf64>, !v, tensor<ui32>) {
  %future = "stablehlo.async_start"(%v) ({
  ^bb0(%x: !v):
    %all = "stablehlo.all_gather"(%x) {all_gather_dim = 0, replica_groups = dense<0> : tensor<1x1xi64>}
        : (!v) -> !v
    stablehlo.return %all : !v
  }) : (!v) -> !stablehlo.future<!v>
  %0 = "stablehlo.async_done"(%future) : (!stablehlo.future<!v>) -> !v
  %1 = "stablehlo.all_reduce"(%0) ({
  ^bb0(%a: tensor<f64>, %b: tensor<f64>):
    stablehlo.return %a : tensor<f64>
  }) {replica_groups = dense<0> : tensor<1x1xi64>} : (!v) -> tensor<4xf64>
  %2 = "stablehlo.collective_permute"(%v) {source_target_pairs = dense<> : tensor<0x2xi64>} : (!v) -> !v
  %3 = stablehlo.replica_id : tensor<ui32>
  return %1, %2, %3 : tensor<4xf64>, !v, tensor<ui32>
}

// CHECK-LABEL: func @a_pointwise_map_needs_no_loop(
// CHECK-NEXT:    %[[R:.+]] = stablehlo.negate %arg0 : tensor<4xf32>
// CHECK-NEXT:    return %[[R]]
func.func @a_pointwise_map_needs_no_loop(%v: !v) -> !v {
  %0 = "stablehlo.map"(%v) ({
  ^bb0(%x: tensor<f32>):
    %y = stablehlo.negate %x : tensor<f32>
    stablehlo.return %y : tensor<f32>
  }) {dimensions = array<i64: 0>} : (!v) -> !v
  return %0 : !v
}

// -----

func.func @what_only_the_expansion_shows(%v: tensor<4xf32>, %shape: tensor<1xi32>) {
  // expected-error @+1 {{must be a tensor of booleans or integers}}
  %0 = chlo.broadcast_and %v, %v : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  // expected-error @+1 {{cannot reshape}}
  %1 = stablehlo.dynamic_reshape %v, %shape : (tensor<4xf32>, tensor<1xi32>) -> tensor<5xf32>
  // expected-error @+1 {{needs a value of 'f32'}}
  %2 = "chlo.constant_like"(%v) {value = 1 : i32} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

// CHECK-LABEL: func @only_a_complex_clamp_is_expanded(
// CHECK:         stablehlo.clamp {{.*}} tensor<f32>
// CHECK-NOT:     stablehlo.clamp
// CHECK:         stablehlo.minimum {{.*}} tensor<complex<f32>>
func.func @only_a_complex_clamp_is_expanded(%x: tensor<f32>, %z: tensor<complex<f32>>) {
  %a = stablehlo.clamp %x, %x, %x : tensor<f32>
  %b = stablehlo.clamp %z, %z, %z : tensor<complex<f32>>
  return
}
