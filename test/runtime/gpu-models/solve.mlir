// Solves L y = x, where L L' = x x' + 16 I.
!m = tensor<48x48xf32>
func.func @main(%x: !m) -> !m {
  %gram = stablehlo.dot_general %x, %x, contracting_dims = [1] x [1] : (!m, !m) -> !m
  %i = stablehlo.iota dim = 0 : !m
  %j = stablehlo.iota dim = 1 : !m
  %diagonal = stablehlo.compare EQ, %i, %j : (!m, !m) -> tensor<48x48xi1>
  %shift = stablehlo.constant dense<16.0> : !m
  %shifted = stablehlo.add %gram, %shift : !m
  %a = stablehlo.select %diagonal, %shifted, %gram : tensor<48x48xi1>, !m
  %l = stablehlo.cholesky %a, lower = true : !m
  %y = "stablehlo.triangular_solve"(%l, %x) {left_side = true, lower = true,
      unit_diagonal = false, transpose_a = #stablehlo<transpose NO_TRANSPOSE>} : (!m, !m) -> !m
  return %y : !m
}
