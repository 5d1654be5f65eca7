// REQUIRES: cuda
// RUN: hloc compile %s --emit ptx -o %t.ptx && FileCheck %s --implicit-check-not=atom. < %t.ptx
// RUN: ptxas -arch sm_80 %t.ptx -o %t.80 && ptxas -arch sm_90 %t.ptx -o %t.90

// ptxas makes a cubin for each architecture. Without it there is PTX alone.
// RUN: hloc compile %s --target cuda -o %t.so
// RUN: llvm-strings %t.so | FileCheck %s --check-prefixes=CUBINS,TEXT
// RUN: env HLOC_CUDA_HOME=%t.missing hloc compile %s --target cuda -o %t.so
// RUN: llvm-strings %t.so | FileCheck %s --check-prefix=TEXT --implicit-check-not=.nv.info
// CUBINS-DAG: -arch sm_80
// CUBINS-DAG: -arch sm_86
// CUBINS-DAG: -arch sm_89
// CUBINS-DAG: -arch sm_90
// CUBINS-DAG: -arch sm_100
// CUBINS-DAG: -arch sm_120
// TEXT-DAG:   .entry row_0

// A ptxas that does not know an architecture is an error only if that was asked for.
// RUN: rm -rf %t.old && mkdir -p %t.old/bin
// RUN: printf '#!/bin/sh\nexec ptxas $(echo "$@" | sed s/sm_120/sm_129/)\n' > %t.old/bin/ptxas
// RUN: chmod +x %t.old/bin/ptxas
// RUN: env HLOC_CUDA_HOME=%t.old hloc compile %s --target cuda -o %t.so
// RUN: llvm-strings %t.so | FileCheck %s --check-prefix=OLD --implicit-check-not='-arch sm_120'
// RUN: env HLOC_CUDA_HOME=%t.old not hloc compile %s --target cuda:sm_120 -o %t.so
// OLD: -arch sm_100

// A softmax is one kernel, of wide loads and shuffles.
// CHECK: .target sm_80
// CHECK: .entry row_0
// CHECK: ld.global.nc.v4
// CHECK: shfl.sync.bfly
// CHECK: st.global.v4
// CHECK-NOT: .entry
func.func @main(%x: tensor<256x512xf32>) -> tensor<256x512xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %e = stablehlo.exponential %x : tensor<256x512xf32>
  %s = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1]
      : (tensor<256x512xf32>, tensor<f32>) -> tensor<256xf32>
  %b = stablehlo.broadcast_in_dim %s, dims = [0] : (tensor<256xf32>) -> tensor<256x512xf32>
  %y = stablehlo.divide %e, %b : tensor<256x512xf32>
  return %y : tensor<256x512xf32>
}
