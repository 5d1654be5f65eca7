// RUN: hloc-opt %s --hloc-call-fft --hloc-rewrite-libraries --remarks-filter-missed=hloc \
// RUN:   --verify-diagnostics -o /dev/null

func.func @small_product(%a: tensor<8x8xf32>) -> tensor<8x8xf32> attributes {hloc.device = "gpu:0"} {
  // expected-remark-re @+1 {{cuBLASLt{{.*}}512 products take less time than a launch}}
  %c = stablehlo.dot_general %a, %a, contracting_dims = [1] x [0] : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  return %c : tensor<8x8xf32>
}

func.func @integers(%a: tensor<64x64xi32>) -> tensor<64x64xi32> attributes {hloc.device = "gpu:0"} {
  // expected-remark @+1 {{no product of these types}}
  %c = stablehlo.dot_general %a, %a, contracting_dims = [1] x [0] : (tensor<64x64xi32>, tensor<64x64xi32>) -> tensor<64x64xi32>
  return %c : tensor<64x64xi32>
}

func.func @a_cpu_has_no_library_to_decline(%a: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %c = stablehlo.dot_general %a, %a, contracting_dims = [1] x [0] : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  return %c : tensor<8x8xf32>
}

func.func @the_order_of_our_solvers_goes_by_type(%a: tensor<13x13xf32>, %b: tensor<14x14xf32>, %c: tensor<10x10xf64>)
    -> (tensor<13x13xf32>, tensor<14x14xf32>, tensor<10x10xf64>) attributes {hloc.device = "gpu:0"} {
  // expected-remark @+1 {{fits the registers of one thread}}
  %x:2 = hloc.factor_cholesky %a, lower = true : (tensor<13x13xf32>) -> (tensor<13x13xf32>, tensor<i32>)
  %y:2 = hloc.factor_cholesky %b, lower = true : (tensor<14x14xf32>) -> (tensor<14x14xf32>, tensor<i32>)
  %z:2 = hloc.factor_cholesky %c, lower = true : (tensor<10x10xf64>) -> (tensor<10x10xf64>, tensor<i32>)
  return %x#0, %y#0, %z#0 : tensor<13x13xf32>, tensor<14x14xf32>, tensor<10x10xf64>
}

func.func @short_transform(%x: tensor<16xcomplex<f32>>) -> tensor<16xcomplex<f32>> attributes {hloc.device = "gpu:0"} {
  // expected-remark @+1 {{so short a transform}}
  %y = stablehlo.fft %x, type = FFT, length = [16] : (tensor<16xcomplex<f32>>) -> tensor<16xcomplex<f32>>
  return %y : tensor<16xcomplex<f32>>
}
