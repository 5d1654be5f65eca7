// Everything that hloc lacks is reported in one go, once for each kind.
// RUN: not hloc compile %s --emit hlo 2>&1 | FileCheck %s --implicit-check-not=error:

!v = tensor<4xf32>
!token = !stablehlo.token

func.func @main(%v: !v, %z: tensor<complex<f32>>, %h: tensor<2x2xbf16>) -> !v {
  // CHECK: :[[@LINE+1]]:{{.*}}error: op 'stablehlo.collective_broadcast' is not supported among devices that the module does not have; state them in its mhlo.num_replicas
  %0 = "stablehlo.collective_broadcast"(%v) {replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>} : (!v) -> !v
  %t = stablehlo.create_token : !token
  // CHECK: :[[@LINE+1]]:{{.*}}error: op 'stablehlo.infeed' is not supported; pass the data as an input or an output
  %1:2 = "stablehlo.infeed"(%t) : (!token) -> (!v, !token)
  // CHECK: error: op 'stablehlo.outfeed' is not supported
  %2 = "stablehlo.outfeed"(%v, %1#1) : (!v, !token) -> !token
  // CHECK: error: op 'stablehlo.send' is not supported
  %3 = "stablehlo.send"(%v, %2) {channel_handle = #stablehlo.channel_handle<handle = 1, type = 2>} : (!v, !token) -> !token
  // CHECK: error: op 'stablehlo.recv' is not supported
  %4:2 = "stablehlo.recv"(%3) {channel_handle = #stablehlo.channel_handle<handle = 2, type = 3>} : (!token) -> (!v, !token)
  // CHECK: :[[@LINE+1]]:{{.*}}error: custom call @mine is not supported; {{.*}} (here and in 1 more places)
  %5 = stablehlo.custom_call @mine(%0, %1#0) : (!v, !v) -> !v
  %6 = stablehlo.custom_call @mine(%5, %4#0) : (!v, !v) -> !v
  // CHECK: error: op 'stablehlo.remainder' is not supported on complex numbers
  %7 = stablehlo.remainder %z, %z : tensor<complex<f32>>
  // CHECK: error: Cholesky factorization of bf16 is not supported; convert to f32 first
  %l = stablehlo.cholesky %h : tensor<2x2xbf16>
  // CHECK: error: op 'stablehlo.made_up' is not supported
  %9 = "stablehlo.made_up"(%6, %7, %l) : (!v, tensor<complex<f32>>, tensor<2x2xbf16>) -> !v
  return %9 : !v
}
