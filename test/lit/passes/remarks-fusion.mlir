// RUN: hloc-opt %s --hloc-fuse --remarks-filter-missed=hloc --verify-diagnostics -o /dev/null

func.func @costly_and_repeated(%x: tensor<64xf32>) -> tensor<32x64xf32> {
  // expected-remark @+1 {{each element would be computed 32.0 times}}
  %e = stablehlo.exponential %x : tensor<64xf32>
  %b = stablehlo.broadcast_in_dim %e, dims = [1] : (tensor<64xf32>) -> tensor<32x64xf32>
  return %b : tensor<32x64xf32>
}

func.func @used_in_a_loop(%x: tensor<9xf32>, %y: tensor<9xf32>, %more: tensor<i1>) -> tensor<9xf32> {
  // expected-remark @+1 {{its user is in a loop}}
  %e = stablehlo.exponential %x : tensor<9xf32>
  %r = stablehlo.while(%v = %y) : tensor<9xf32> cond {
    stablehlo.return %more : tensor<i1>
  } do {
    %n = stablehlo.add %v, %e : tensor<9xf32>
    stablehlo.return %n : tensor<9xf32>
  }
  return %r : tensor<9xf32>
}

func.func @a_pad_used_seven_times_costs_less_than_memory(%x: tensor<1024xf32>) -> tensor<1024xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %p = stablehlo.pad %x, %zero, low = [6], high = [0], interior = [0] : (tensor<1024xf32>, tensor<f32>) -> tensor<1030xf32>
  %s0 = stablehlo.slice %p [0:1024] : (tensor<1030xf32>) -> tensor<1024xf32>
  %s1 = stablehlo.slice %p [1:1025] : (tensor<1030xf32>) -> tensor<1024xf32>
  %s2 = stablehlo.slice %p [2:1026] : (tensor<1030xf32>) -> tensor<1024xf32>
  %s3 = stablehlo.slice %p [3:1027] : (tensor<1030xf32>) -> tensor<1024xf32>
  %s4 = stablehlo.slice %p [4:1028] : (tensor<1030xf32>) -> tensor<1024xf32>
  %s5 = stablehlo.slice %p [5:1029] : (tensor<1030xf32>) -> tensor<1024xf32>
  %s6 = stablehlo.slice %p [6:1030] : (tensor<1030xf32>) -> tensor<1024xf32>
  %a1 = stablehlo.add %s0, %s1 : tensor<1024xf32>
  %a2 = stablehlo.add %a1, %s2 : tensor<1024xf32>
  %a3 = stablehlo.add %a2, %s3 : tensor<1024xf32>
  %a4 = stablehlo.add %a3, %s4 : tensor<1024xf32>
  %a5 = stablehlo.add %a4, %s5 : tensor<1024xf32>
  %a6 = stablehlo.add %a5, %s6 : tensor<1024xf32>
  return %a6 : tensor<1024xf32>
}

func.func @a_pad_used_eight_times_is_stored(%x: tensor<1024xf32>) -> tensor<1024xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  // expected-remark @+1 {{would be computed 7.9 times}}
  %p = stablehlo.pad %x, %zero, low = [7], high = [0], interior = [0] : (tensor<1024xf32>, tensor<f32>) -> tensor<1031xf32>
  %s0 = stablehlo.slice %p [0:1024] : (tensor<1031xf32>) -> tensor<1024xf32>
  %s1 = stablehlo.slice %p [1:1025] : (tensor<1031xf32>) -> tensor<1024xf32>
  %s2 = stablehlo.slice %p [2:1026] : (tensor<1031xf32>) -> tensor<1024xf32>
  %s3 = stablehlo.slice %p [3:1027] : (tensor<1031xf32>) -> tensor<1024xf32>
  %s4 = stablehlo.slice %p [4:1028] : (tensor<1031xf32>) -> tensor<1024xf32>
  %s5 = stablehlo.slice %p [5:1029] : (tensor<1031xf32>) -> tensor<1024xf32>
  %s6 = stablehlo.slice %p [6:1030] : (tensor<1031xf32>) -> tensor<1024xf32>
  %s7 = stablehlo.slice %p [7:1031] : (tensor<1031xf32>) -> tensor<1024xf32>
  %a1 = stablehlo.add %s0, %s1 : tensor<1024xf32>
  %a2 = stablehlo.add %a1, %s2 : tensor<1024xf32>
  %a3 = stablehlo.add %a2, %s3 : tensor<1024xf32>
  %a4 = stablehlo.add %a3, %s4 : tensor<1024xf32>
  %a5 = stablehlo.add %a4, %s5 : tensor<1024xf32>
  %a6 = stablehlo.add %a5, %s6 : tensor<1024xf32>
  %a7 = stablehlo.add %a6, %s7 : tensor<1024xf32>
  return %a7 : tensor<1024xf32>
}
