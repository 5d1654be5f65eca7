// JAX names the dimensions in the message of an assertion.
func.func @main(%x: tensor<?x?xf32> loc("x"), %y: tensor<?xf32> loc("y")) -> (tensor<?x?xf32>, tensor<?xf32>) {
  %true = stablehlo.constant dense<true> : tensor<i1>
  stablehlo.custom_call @shape_assertion(%true) {has_side_effect = true,
      error_message = "shapes specifications: args[0].shape = (n, m),args[1].shape = (m + n,)."} : (tensor<i1>) -> ()
  %twice = stablehlo.add %x, %x : tensor<?x?xf32>
  %minus = stablehlo.negate %y : tensor<?xf32>
  return %twice, %minus : tensor<?x?xf32>, tensor<?xf32>
}
