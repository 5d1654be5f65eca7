!x = tensor<1x4x4x1xf32>
!w = tensor<1x1x1x1xf32>
module attributes {hloc.entries = [@add, @scale], hloc.initializer = @start} {
  func.func @start(%total: !x {hloc.variable = "total"}) -> (!x {hloc.variable = "total"}) {
    %first = stablehlo.constant dense<10.0> : !x
    return %first : !x
  }
  func.func @add(%x: !x loc("x"), %total: !x {hloc.variable = "total"})
      -> (!x, !x {hloc.variable = "total"}) {
    %next = stablehlo.add %total, %x : !x loc("sum")
    return %next, %next : !x, !x
  }
  func.func @scale(%x: !x loc("x")) -> !x {
    %w = stablehlo.constant dense<3.0> : !w
    %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
        window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (!x, !w) -> !x
    return %y : !x
  }
}
