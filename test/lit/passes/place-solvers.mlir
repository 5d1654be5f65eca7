// RUN: hloc-opt %s --hloc-assign-devices=device=gpu:0 | FileCheck %s

// CHECK: general eigendecomposition has no GPU form
// CHECK: stablehlo.negate {{.*}}hloc.device = "gpu:0"
// CHECK: hloc.solver geev{{.*}}hloc.device = "cpu"
func.func @main(%a: tensor<3x3xf32>) -> tensor<3xcomplex<f32>> {
  %b = stablehlo.negate %a : tensor<3x3xf32>
  %r:5 = hloc.solver geev[0, 0](%b) : (tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<3xcomplex<f32>>, tensor<1x1xcomplex<f32>>, tensor<1x1xcomplex<f32>>, tensor<i32>)
  return %r#1 : tensor<3xcomplex<f32>>
}
