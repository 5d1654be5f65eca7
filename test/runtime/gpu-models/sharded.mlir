// Five rows on two devices, so the second shard ends in padding.
module attributes {mhlo.num_partitions = 2 : i32} {
  func.func @main(%x: tensor<5x2xf32> {mhlo.sharding = "{devices=[2,1]<=[2]}"})
      -> (tensor<2xf32> {mhlo.sharding = "{replicated}"}) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
        : (tensor<5x2xf32>, tensor<f32>) -> tensor<2xf32>
    return %sum : tensor<2xf32>
  }
}
