// The ops that exist only during import, as StableHLO prints them. What hloc
// prints parses again, in the pretty form and in the generic one.
// RUN: hloc-opt %s | hloc-opt --mlir-print-op-generic | hloc-opt | FileCheck %s

func.func @ops(
    %a: tensor<4xcomplex<f32>>,
    %b: tensor<1xi64>,
    %c: tensor<f32>,
    %d: tensor<2xui64>,
    %e: tensor<4xf32>,
    %f: tuple<tensor<4xf32>, tensor<f32>>,
    %g: !stablehlo.token,
    %h: tensor<1xi32>,
    %i: tensor<i32>,
    %j: tensor<4x4xf32>,
    %k: tensor<i1>) {
  // CHECK: stablehlo.fft %{{.+}}, type = FFT, length = [4]
  %0 = stablehlo.fft %a, type = FFT, length = [4] : (tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>>
  // CHECK: stablehlo.rng %{{.+}}, %{{.+}}, %{{.+}}, distribution = NORMAL
  %1 = stablehlo.rng %c, %c, %b, distribution = NORMAL : (tensor<f32>, tensor<f32>, tensor<1xi64>) -> tensor<4xf32>
  // CHECK: stablehlo.rng_bit_generator %{{.+}}, algorithm = THREE_FRY
  %2:2 = stablehlo.rng_bit_generator %d, algorithm = THREE_FRY : (tensor<2xui64>) -> (tensor<2xui64>, tensor<4xui32>)
  // CHECK: stablehlo.tuple %{{.+}}, %{{.+}}
  %3 = stablehlo.tuple %e, %c : tuple<tensor<4xf32>, tensor<f32>>
  // CHECK: stablehlo.tuple
  %4 = stablehlo.tuple  : tuple<>
  // CHECK: stablehlo.get_tuple_element %{{.+}}[0]
  %5 = stablehlo.get_tuple_element %f[0] : (tuple<tensor<4xf32>, tensor<f32>>) -> tensor<4xf32>
  // CHECK: stablehlo.after_all %{{.+}}, %{{.+}}
  %6 = stablehlo.after_all %g, %g : !stablehlo.token
  // CHECK: stablehlo.after_all
  %7 = stablehlo.after_all  : !stablehlo.token
  // CHECK: stablehlo.create_token
  %8 = stablehlo.create_token : !stablehlo.token
  // CHECK: stablehlo.dynamic_broadcast_in_dim %{{.+}}, %{{.+}}, dims = [0] {known_nonexpanding_dimensions = array<i64: 0>}
  %9 = stablehlo.dynamic_broadcast_in_dim %e, %h, dims = [0] {known_nonexpanding_dimensions = array<i64: 0>} : (tensor<4xf32>, tensor<1xi32>) -> tensor<4xf32>
  // CHECK: stablehlo.dynamic_iota %{{.+}}, dim = 0
  %10 = stablehlo.dynamic_iota %h, dim = 0 : (tensor<1xi32>) -> tensor<4xf32>
  // CHECK: stablehlo.dynamic_pad %{{.+}}, %{{.+}}, %{{.+}}, %{{.+}}, %{{.+}}
  %11 = stablehlo.dynamic_pad %e, %c, %h, %h, %h : (tensor<4xf32>, tensor<f32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xf32>
  // CHECK: stablehlo.dynamic_reshape %{{.+}}, %{{.+}}
  %12 = stablehlo.dynamic_reshape %e, %h : (tensor<4xf32>, tensor<1xi32>) -> tensor<4xf32>
  // CHECK: stablehlo.real_dynamic_slice %{{.+}}, %{{.+}}, %{{.+}}, %{{.+}}
  %13 = stablehlo.real_dynamic_slice %e, %h, %h, %h : (tensor<4xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xf32>
  // CHECK: stablehlo.get_dimension_size %{{.+}}, dim = 0
  %14 = stablehlo.get_dimension_size %e, dim = 0 : (tensor<4xf32>) -> tensor<i32>
  // CHECK: stablehlo.set_dimension_size %{{.+}}, %{{.+}}, dim = 0
  %15 = stablehlo.set_dimension_size %e, %i, dim = 0 : (tensor<4xf32>, tensor<i32>) -> tensor<4xf32>
  // CHECK: stablehlo.replica_id
  %16 = stablehlo.replica_id : tensor<ui32>
  // CHECK: stablehlo.partition_id
  %17 = stablehlo.partition_id : tensor<ui32>
  // CHECK: stablehlo.broadcast %{{.+}}, sizes = [4]
  %18 = stablehlo.broadcast %e, sizes = [4] : (tensor<4xf32>) -> tensor<4x4xf32>
  // CHECK: stablehlo.dot %{{.+}}, %{{.+}}, precision = [HIGH, HIGH]
  %19 = stablehlo.dot %j, %j, precision = [HIGH, HIGH] : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  // CHECK: stablehlo.einsum %{{.+}}, %{{.+}}, config = "ab,bc->ac"
  %20 = stablehlo.einsum %j, %j, config = "ab,bc->ac" : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  // CHECK: stablehlo.unary_einsum %{{.+}}, config = "ab->a"
  %21 = stablehlo.unary_einsum %j, config = "ab->a" : (tensor<4x4xf32>) -> tensor<4xf32>
  // CHECK: "stablehlo.torch_index_select"(%{{.+}}, %{{.+}}) <{batch_dims = 0 : i64, dim = 0 : i64}>
  %22 = "stablehlo.torch_index_select"(%e, %h) <{batch_dims = 0 : i64, dim = 0 : i64}> : (tensor<4xf32>, tensor<1xi32>) -> tensor<1xf32>
  // CHECK: "stablehlo.cross-replica-sum"(%{{.+}}) <{replica_groups = dense<0> : tensor<1x1xi64>}>
  %23 = "stablehlo.cross-replica-sum"(%e) <{replica_groups = dense<0> : tensor<1x1xi64>}> : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: "stablehlo.collective_broadcast"(%{{.+}}) <{replica_groups = dense<0> : tensor<1x1xi64>}>
  %24 = "stablehlo.collective_broadcast"(%e) <{replica_groups = dense<0> : tensor<1x1xi64>}> : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: "stablehlo.collective_permute"(%{{.+}}) <{source_target_pairs = dense<0> : tensor<1x2xi64>}>
  %25 = "stablehlo.collective_permute"(%e) <{source_target_pairs = dense<0> : tensor<1x2xi64>}> : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: "stablehlo.all_gather"(%{{.+}}) <{all_gather_dim = 0 : i64, channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, replica_groups = dense<0> : tensor<1x1xi64>, use_global_device_ids}>
  %26 = "stablehlo.all_gather"(%e) <{all_gather_dim = 0 : i64, channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, replica_groups = dense<0> : tensor<1x1xi64>, use_global_device_ids}> : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: "stablehlo.batch_norm_inference"(%{{.+}}, %{{.+}}, %{{.+}}, %{{.+}}, %{{.+}}) <{epsilon = 1.000000e+00 : f32, feature_index = 0 : i64}>
  %27 = "stablehlo.batch_norm_inference"(%j, %e, %e, %e, %e) <{epsilon = 1.000000e+00 : f32, feature_index = 0 : i64}> : (tensor<4x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4x4xf32>
  // CHECK: "stablehlo.outfeed"(%{{.+}}, %{{.+}}) <{outfeed_config = ""}>
  %28 = "stablehlo.outfeed"(%e, %g) <{outfeed_config = ""}> : (tensor<4xf32>, !stablehlo.token) -> !stablehlo.token
  // CHECK: chlo.broadcast_add %{{.+}}, %{{.+}} {broadcast_dimensions = array<i64: 1>}
  %29 = chlo.broadcast_add %j, %e {broadcast_dimensions = array<i64: 1>} : (tensor<4x4xf32>, tensor<4xf32>) -> tensor<4x4xf32>
  // CHECK: chlo.broadcast_select %{{.+}}, %{{.+}}, %{{.+}}
  %30 = chlo.broadcast_select %k, %j, %e : (tensor<i1>, tensor<4x4xf32>, tensor<4xf32>) -> tensor<4x4xf32>
  // CHECK: chlo.broadcast_compare {{.*}}#stablehlo<comparison_direction LT>
  %31 = chlo.broadcast_compare %j, %e {compare_type = #chlo<comparison_type FLOAT>, comparison_direction = #chlo<comparison_direction LT>} : (tensor<4x4xf32>, tensor<4xf32>) -> tensor<4x4xi1>
  // CHECK: chlo.broadcast_complex %{{.+}}, %{{.+}}
  %32 = chlo.broadcast_complex %e, %e : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xcomplex<f32>>
  // CHECK: chlo.constant dense<1.000000e+00>
  %33 = chlo.constant dense<1.000000e+00> : tensor<f32>
  // CHECK: "chlo.constant_like"(%{{.+}}) <{value = 1.000000e+00 : f32}>
  %34 = "chlo.constant_like"(%e) <{value = 1.000000e+00 : f32}> : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: chlo.top_k(%{{.+}}, k = 4)
  %35:2 = chlo.top_k(%e, k = 4) : tensor<4xf32> -> (tensor<4xf32>, tensor<4xi32>)
  // CHECK: chlo.is_inf %{{.+}}
  %36 = chlo.is_inf %e : tensor<4xf32> -> tensor<4xi1>
  // CHECK: chlo.mulhi %{{.+}}, %{{.+}}
  %37 = chlo.mulhi %i, %i : tensor<i32>, tensor<i32> -> tensor<i32>
  // CHECK: chlo.zeta %{{.+}}, %{{.+}}
  %38 = chlo.zeta %e, %e : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
  // CHECK: chlo.acos %{{.+}}
  %39 = chlo.acos %e : tensor<4xf32> -> tensor<4xf32>
  // CHECK: chlo.scan(%{{.+}}) inits (%{{.+}}) dimension=0 attributes {is_reverse = true} {
  %scan:2 = chlo.scan(%e) inits (%c) dimension=0 attributes {is_reverse = true} {
  ^bb0(%x: tensor<f32>, %carry: tensor<f32>):
    stablehlo.return %x, %carry : tensor<f32>, tensor<f32>
  } : (tensor<4xf32>, tensor<f32>) -> (tensor<4xf32>, tensor<f32>)
  return
}

// CHECK-LABEL: func @unknown_sizes_are_checked_later(
func.func @unknown_sizes_are_checked_later(%x: tensor<?x4xf32>) {
  %0 = stablehlo.fft %x, type = RFFT, length = [4] : (tensor<?x4xf32>) -> tensor<?x3xcomplex<f32>>
  %1:2 = chlo.top_k(%x, k = 2) : tensor<?x4xf32> -> (tensor<?x2xf32>, tensor<?x2xi32>)
  return
}
