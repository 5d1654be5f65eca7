// Offsets past 2^31 elements are computed in 64 bits.
// RUN: hloc compile %s --emit llvm | FileCheck %s
// CHECK: getelementptr {{.*}}i64 4999999999
func.func @main(%x: tensor<5000000000xi8>) -> tensor<1xi8> {
  %y = stablehlo.slice %x [4999999999:5000000000] : (tensor<5000000000xi8>) -> tensor<1xi8>
  return %y : tensor<1xi8>
}
