// Fills a matrix in place, row by row, with the logs of a falling vector.
!v = tensor<4xf32>
!m = tensor<3x4xf32>
!i = tensor<i32>
func.func @main(%x: !v loc("x"), %step: !v loc("step")) -> !m {
  %zero = stablehlo.constant dense<0> : !i
  %one = stablehlo.constant dense<1> : !i
  %three = stablehlo.constant dense<3> : !i
  %blank = stablehlo.constant dense<0.0> : !m
  %start = stablehlo.abs %x : !v loc("jit(f)/prepare/abs"("lib/scan.py":3:1))
  %r:3 = stablehlo.while(%i = %zero, %v = %start, %rows = %blank) : !i, !v, !m
  cond {
    %more = stablehlo.compare LT, %i, %three : (!i, !i) -> tensor<i1> loc("jit(f)/while/lt")
    stablehlo.return %more : tensor<i1>
  } do {
    %less = stablehlo.subtract %v, %step : !v loc("jit(f)/while/fall/sub"("lib/scan.py":5:1))
    %log = stablehlo.log %less : !v loc("jit(f)/while/fall/log"("lib/scan.py":6:1))
    %row = stablehlo.reshape %log : (!v) -> tensor<1x4xf32> loc("jit(f)/while/reshape")
    %next = stablehlo.dynamic_update_slice %rows, %row, %i, %zero
        : (!m, tensor<1x4xf32>, !i, !i) -> !m loc("jit(f)/while/update")
    %j = stablehlo.add %i, %one : !i loc("jit(f)/while/add")
    stablehlo.return %j, %less, %next : !i, !v, !m
  } loc("jit(f)/while")
  return %r#2 : !m
}
