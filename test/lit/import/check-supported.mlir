// RUN: hloc-opt %s --hloc-check-supported --split-input-file --verify-diagnostics -o /dev/null

func.func @core_ops_pass(%z: tensor<2xcomplex<f32>>) -> tensor<2xcomplex<f32>> {
  %y = stablehlo.multiply %z, %z : tensor<2xcomplex<f32>>
  return %y : tensor<2xcomplex<f32>>
}

// -----

func.func @every_kind_is_reported(%z: tensor<2xcomplex<f32>>) {
  // expected-error @below {{op 'stablehlo.tanh' is not supported}}
  %unexpanded = stablehlo.tanh %z : tensor<2xcomplex<f32>>
  // expected-error @below {{custom call @mine is not supported}}
  stablehlo.custom_call @mine() : () -> ()
  // expected-error @below {{the file leaves out the value of a constant}}
  %elided = stablehlo.constant dense_resource<__elided__> : tensor<2xf32>
  return
}

// -----

func.func @a_reducer_holds_only_scalars(%x: tensor<4xf32>, %start: tensor<f32>) {
  %y = "stablehlo.reduce"(%x, %start) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    // expected-error @below {{op 'stablehlo.iota' is not supported in the body of 'stablehlo.reduce'}}
    %wide = stablehlo.iota dim = 0 : tensor<2xf32>
    stablehlo.return %a : tensor<f32>
  }) {dimensions = array<i64: 0>} : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  return
}
