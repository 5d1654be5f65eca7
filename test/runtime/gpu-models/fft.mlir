func.func @main(%x: tensor<8x64xf32>) -> tensor<8x33xf32> {
  %z = stablehlo.fft %x, type = RFFT, length = [64] : (tensor<8x64xf32>) -> tensor<8x33xcomplex<f32>>
  %y = stablehlo.imag %z : (tensor<8x33xcomplex<f32>>) -> tensor<8x33xf32>
  return %y : tensor<8x33xf32>
}
