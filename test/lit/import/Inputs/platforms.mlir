#loc = loc(unknown)
#loc1 = loc("x")
module @jit_per_platform attributes {jax.uses_shape_polymorphism = true, mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<i32> {jax.global_constant = "_platform_index"} loc(unknown), %arg1: tensor<f32> loc("x")) -> (tensor<f32> {jax.result_info = "result[0]"}) {
    %cst = stablehlo.constant dense<2.000000e+00> : tensor<f32> loc(#loc)
    %cst_0 = stablehlo.constant dense<1.000000e+00> : tensor<f32> loc(#loc)
    %c = stablehlo.constant dense<2> : tensor<i32> loc(#loc)
    %c_1 = stablehlo.constant dense<1> : tensor<i32> loc(#loc)
    %c_2 = stablehlo.constant dense<0> : tensor<i32> loc(#loc)
    %0 = "stablehlo.case"(%arg0) ({
      stablehlo.return %c_2 : tensor<i32> loc(#loc10)
    }, {
      stablehlo.return %c_1 : tensor<i32> loc(#loc10)
    }, {
      stablehlo.return %c : tensor<i32> loc(#loc10)
    }) : (tensor<i32>) -> tensor<i32> loc(#loc10)
    %1 = "stablehlo.case"(%0) ({
      stablehlo.return %c_2 : tensor<i32> loc(#loc10)
    }, {
      stablehlo.return %c_1 : tensor<i32> loc(#loc10)
    }, {
      stablehlo.return %c : tensor<i32> loc(#loc10)
    }) : (tensor<i32>) -> tensor<i32> loc(#loc10)
    %2 = "stablehlo.case"(%1) ({
      stablehlo.return %c_2 : tensor<i32> loc(#loc11)
    }, {
      stablehlo.return %c_1 : tensor<i32> loc(#loc11)
    }, {
      stablehlo.return %c : tensor<i32> loc(#loc11)
    }) : (tensor<i32>) -> tensor<i32> loc(#loc11)
    %3 = "stablehlo.case"(%2) ({
      %4 = stablehlo.custom_call @only_on_tpu(%arg1) {mhlo.backend_config = {}, operand_layouts = [dense<> : tensor<0xindex>], result_layouts = [dense<> : tensor<0xindex>]} : (tensor<f32>) -> tensor<f32> loc(#loc12)
      stablehlo.return %4 : tensor<f32> loc(#loc11)
    }, {
      %4 = stablehlo.add %arg1, %cst_0 : tensor<f32> loc(#loc15)
      stablehlo.return %4 : tensor<f32> loc(#loc11)
    }, {
      %4 = stablehlo.add %arg1, %cst : tensor<f32> loc(#loc16)
      stablehlo.return %4 : tensor<f32> loc(#loc11)
    }) : (tensor<i32>) -> tensor<f32> loc(#loc11)
    return %3 : tensor<f32> loc(#loc9)
  } loc(#loc)
} loc(#loc)
#loc2 = loc("generate.py":77:12)
#loc3 = loc("generate.py":77:66)
#loc4 = loc("generate.py":77:87)
#loc5 = loc("generate.py":128:15)
#loc6 = loc("jit(per_platform)"(#loc2))
#loc7 = loc("cond/branch_1_fun"(#loc3))
#loc8 = loc("cond/branch_2_fun"(#loc4))
#loc9 = loc("jit(per_platform)"(#loc5))
#loc10 = loc("platform_index"(#loc6))
#loc11 = loc("cond"(#loc6))
#loc12 = loc("cond/branch_0_fun/ffi_call"(#loc6))
#loc13 = loc(callsite(#loc7 at #loc6))
#loc14 = loc(callsite(#loc8 at #loc6))
#loc15 = loc("add"(#loc13))
#loc16 = loc("add"(#loc14))
