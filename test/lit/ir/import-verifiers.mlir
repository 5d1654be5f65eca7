// RUN: hloc-opt %s --split-input-file --verify-diagnostics

func.func @fft_types(%a: tensor<4xf32>) {
  // expected-error @+1 {{cannot take an FFT from}}
  %0 = stablehlo.fft %a, type = FFT, length = [4] : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @fft_length(%a: tensor<4xf32>) {
  // expected-error @+1 {{has length [8], which does not fit}}
  %0 = stablehlo.fft %a, type = RFFT, length = [8] : (tensor<4xf32>) -> tensor<5xcomplex<f32>>
  return
}

// -----

func.func @normal_integers(%a: tensor<i32>, %b: tensor<2xi32>) {
  // expected-error @+1 {{cannot draw elements of}}
  %0 = stablehlo.rng %a, %a, %b, distribution = NORMAL : (tensor<i32>, tensor<i32>, tensor<2xi32>) -> tensor<2x2xi32>
  return
}

// -----

func.func @generator_state(%a: tensor<2xi32>) {
  // expected-error @+1 {{needs a state of two or three 64-bit words}}
  %0:2 = stablehlo.rng_bit_generator %a, algorithm = PHILOX : (tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>)
  return
}

// -----

func.func @map_dimensions(%a: tensor<4xf32>) {
  // expected-error @+1 {{must map over the dimensions [0]}}
  %0 = "stablehlo.map"(%a) ({
  ^bb0(%x: tensor<f32>):
    stablehlo.return %x : tensor<f32>
  }) {dimensions = array<i64: 1>} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @batch_norm_features(%a: tensor<3x4xf32>, %b: tensor<4xf32>) {
  // expected-error @+1 {{needs a value for each of 3 features}}
  %0:3 = "stablehlo.batch_norm_training"(%a, %b, %b) {epsilon = 1.0 : f32, feature_index = 0}
      : (tensor<3x4xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<3x4xf32>, tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @tuple_index(%a: tuple<tensor<f32>>) {
  // expected-error @+1 {{cannot take element 1}}
  %0 = stablehlo.get_tuple_element %a[1] : (tuple<tensor<f32>>) -> tensor<f32>
  return
}

// -----

func.func @dimension(%a: tensor<4xf32>) {
  // expected-error @+1 {{dim [1] must be distinct dimensions}}
  %0 = stablehlo.get_dimension_size %a, dim = 1 : (tensor<4xf32>) -> tensor<i32>
  return
}

// -----

func.func @collective_shape(%a: tensor<4xf32>) {
  // expected-error @+1 {{gives a result of shape [4]}}
  %0 = "stablehlo.collective_broadcast"(%a) {replica_groups = dense<0> : tensor<1x1xi64>}
      : (tensor<4xf32>) -> tensor<8xf32>
  return
}

// -----

func.func @dot_sizes(%a: tensor<3x4xf32>) {
  // expected-error @+1 {{cannot multiply}}
  %0 = stablehlo.dot %a, %a : (tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<3x4xf32>
  return
}

// -----

func.func @einsum_rank(%a: tensor<3x4xf32>) {
  // expected-error @+1 {{which does not fit its operands}}
  %0 = stablehlo.unary_einsum %a, config = "abc->a" : (tensor<3x4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @einsum_sizes(%a: tensor<3x4xf32>) {
  // expected-error @+1 {{gives one letter the sizes 3 and 4}}
  %0 = stablehlo.unary_einsum %a, config = "aa->a" : (tensor<3x4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @index_select_batch(%a: tensor<3x4xf32>, %b: tensor<2xi32>) {
  // expected-error @+1 {{cannot share 1 leading dimensions}}
  %0 = "stablehlo.torch_index_select"(%a, %b) {dim = 1, batch_dims = 1}
      : (tensor<3x4xf32>, tensor<2xi32>) -> tensor<3xf32>
  return
}

// -----

func.func @broadcast_sizes(%a: tensor<3x4xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{cannot broadcast size 3 to 4}}
  %0 = chlo.broadcast_add %a, %b : (tensor<3x4xf32>, tensor<3xf32>) -> tensor<3x4xf32>
  return
}

// -----

func.func @top_k(%a: tensor<4xf32>) {
  // expected-error @+1 {{cannot take the top 5}}
  %0:2 = chlo.top_k(%a, k = 5) : tensor<4xf32> -> (tensor<5xf32>, tensor<5xi32>)
  return
}

// -----

func.func @ragged_groups(%a: tensor<3x4xf32>, %b: tensor<2xi32>) {
  // expected-error @+1 {{needs 1 group dimensions, but has 0}}
  %0 = "chlo.ragged_dot"(%a, %a, %b) {ragged_dot_dimension_numbers = #chlo.ragged_dot<
      lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0]>}
      : (tensor<3x4xf32>, tensor<3x4xf32>, tensor<2xi32>) -> tensor<3x3xf32>
  return
}

// -----

func.func @scan_body(%a: tensor<4xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{the arguments of its body must be}}
  %0 = chlo.scan(%a) inits (%b) dimension=0 {
  ^bb0(%x: tensor<f32>):
    stablehlo.return %x : tensor<f32>
  } : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @constant_shape(%a: tensor<4xf32>) {
  %shape = stablehlo.constant dense<2> : tensor<2xi32>
  // expected-error @+1 {{gives a result of shape [2, 2]}}
  %0 = stablehlo.dynamic_reshape %a, %shape : (tensor<4xf32>, tensor<2xi32>) -> tensor<?x4xf32>
  return
}
