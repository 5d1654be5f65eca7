// The ops that JAX's lowering seldom gives. generate.py saves this as bytecode.
!s = tensor<f32>
!v = tensor<2xf32>
!m = tensor<2x2xf32>
!i = tensor<2xi32>

func.func @main(%x: !m, %v: !v) -> tuple<!m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, tensor<2xui32>, tensor<1x2xf32>> {
  %0 = "stablehlo.all_gather"(%x) {all_gather_dim = 1 : i64, replica_groups = dense<0> : tensor<1x1xi64>,
      channel_handle = #stablehlo.channel_handle<handle = 1, type = 0>, use_global_device_ids} : (!m) -> !m
  %1 = "stablehlo.all_to_all"(%0) {split_dimension = 0 : i64, concat_dimension = 1 : i64, split_count = 1 : i64,
      replica_groups = dense<0> : tensor<1x1xi64>} : (!m) -> !m
  %2 = "stablehlo.collective_permute"(%1) {source_target_pairs = dense<0> : tensor<1x2xi64>} : (!m) -> !m
  %3 = "stablehlo.collective_broadcast"(%2) {replica_groups = dense<0> : tensor<1x1xi64>} : (!m) -> !m
  %shared = "stablehlo.reduce_scatter"(%3) ({
  ^bb0(%a: !s, %b: !s):
    %c = stablehlo.add %a, %b : !s
    stablehlo.return %c : !s
  }) {scatter_dimension = 0 : i64, replica_groups = dense<0> : tensor<1x1xi64>} : (!m) -> !m

  %train:3 = "stablehlo.batch_norm_training"(%x, %v, %v) {epsilon = 0.5 : f32, feature_index = 1 : i64}
      : (!m, !v, !v) -> (!m, !v, !v)
  %infer = "stablehlo.batch_norm_inference"(%x, %v, %v, %v, %train#2) {epsilon = 0.25 : f32, feature_index = 0 : i64}
      : (!m, !v, !v, !v, !v) -> !m
  %grad:3 = "stablehlo.batch_norm_grad"(%x, %v, %v, %train#2, %x) {epsilon = 2.0 : f32, feature_index = 1 : i64}
      : (!m, !v, !v, !v, !m) -> (!m, !v, !v)

  %rows = stablehlo.broadcast %v, sizes = [2] : (!v) -> !m
  %dot = stablehlo.dot %x, %rows : (!m, !m) -> !m
  %einsum = stablehlo.einsum %x, %rows, config = "ab,cb->ca" : (!m, !m) -> !m
  %map = "stablehlo.map"(%x) ({
  ^bb0(%a: !s):
    %c = stablehlo.tan %a : !s
    stablehlo.return %c : !s
  }) {dimensions = array<i64: 0, 1>} : (!m) -> !m
  %twice = stablehlo.composite "my.twice" %x {decomposition = @twice, version = 3 : i32,
      composite_attributes = {scale = 2.0 : f32}} : (!m) -> !m
  %swap = stablehlo.constant dense<[1, 0]> : !i
  %picked = "stablehlo.torch_index_select"(%x, %swap) {dim = 1 : i64, batch_dims = 0 : i64} : (!m, !i) -> !m
  %solved = "stablehlo.triangular_solve"(%x, %rows) {left_side = false, lower = true, unit_diagonal = true,
      transpose_a = #stablehlo<transpose TRANSPOSE>} : (!m, !m) -> !m

  %start = stablehlo.create_token : !stablehlo.token
  %end = stablehlo.after_all %start : !stablehlo.token
  %replica = stablehlo.replica_id : tensor<ui32>
  %partition = stablehlo.partition_id : tensor<ui32>
  %low = stablehlo.constant dense<3.0> : !s
  %two = stablehlo.constant dense<2> : tensor<2xi64>
  %drawn = stablehlo.rng %low, %low, %two, distribution = UNIFORM : (!s, !s, tensor<2xi64>) -> !m
  %seed = stablehlo.constant dense<[1, 2]> : tensor<2xui64>
  %state, %bits = stablehlo.rng_bit_generator %seed, algorithm = THREE_FRY
      : (tensor<2xui64>) -> (tensor<2xui64>, tensor<2xui32>)
  %limits = stablehlo.constant dense<2> : !i
  %ones = stablehlo.constant dense<1> : !i
  %row = stablehlo.real_dynamic_slice %x, %swap, %limits, %ones : (!m, !i, !i, !i) -> tensor<1x2xf32>

  %all = stablehlo.tuple %shared, %train#0, %infer, %grad#0, %rows, %dot, %einsum, %map, %twice, %picked, %solved, %drawn, %bits, %row
      : tuple<!m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, tensor<2xui32>, tensor<1x2xf32>>
  return %all : tuple<!m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, tensor<2xui32>, tensor<1x2xf32>>
}

func.func private @twice(%x: !m) -> !m {
  %0 = stablehlo.add %x, %x : !m
  return %0 : !m
}
