// Takes the inputs of the samples, and has a node of the same name as theirs.
func.func @main(%x: tensor<1x4x4x1xf32> loc("x")) -> tensor<1x4x4x1xf32> {
  %y = stablehlo.add %x, %x : tensor<1x4x4x1xf32> loc("sum")
  return %y : tensor<1x4x4x1xf32>
}
