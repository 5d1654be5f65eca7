!m = tensor<3x3xi32>
module attributes {hloc.entries = [@step]} {
  func.func @step(%by: !m, %power: !m {hloc.variable = "power"})
      -> (!m {hloc.variable = "power"}) {
    %next = stablehlo.dot_general %power, %by, contracting_dims = [1] x [0] : (!m, !m) -> !m
    return %next : !m
  }
}
