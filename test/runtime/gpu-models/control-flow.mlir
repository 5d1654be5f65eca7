// A counter goes from %from up to 2. Each trip reverses the vector if the counter
// is negative, and else adds %x. The vector is too long for one block.
!v = tensor<10000xf32>
!s = tensor<f32>
func.func @main(%x: !v, %from: !s) -> !v {
  %zero = stablehlo.constant dense<0.0> : !s
  %step = stablehlo.constant dense<0.25> : !s
  %end = stablehlo.constant dense<2.0> : !s
  %y, %last = stablehlo.while(%v = %x, %i = %from) : !v, !s cond {
    %more = stablehlo.compare LT, %i, %end : (!s, !s) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %negative = stablehlo.compare LT, %i, %zero : (!s, !s) -> tensor<i1>
    %next = "stablehlo.if"(%negative) ({
      %r = stablehlo.reverse %v, dims = [0] : !v
      stablehlo.return %r : !v
    }, {
      %s = stablehlo.add %v, %x : !v
      stablehlo.return %s : !v
    }) : (tensor<i1>) -> !v
    %j = stablehlo.add %i, %step : !s
    stablehlo.return %next, %j : !v, !s
  }
  return %y : !v
}
