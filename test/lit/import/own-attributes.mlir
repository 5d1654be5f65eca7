// What a file says under `hloc.` is not believed.
// RUN: hloc run %s | FileCheck %s
// RUN: hloc compile %s --emit hlo | FileCheck %s --check-prefix=IR --implicit-check-not=forged

// CHECK: out0: i32[] = 7
// IR: func.func @main
module attributes {hloc.entries = [@forged], hloc.initializer = @forged} {
  func.func @main() -> (tensor<i32> {hloc.name = "forged", hloc.status = "forged"})
      attributes {hloc.probes = "forged"} {
    %zero = stablehlo.constant dense<0> : tensor<i32>
    %count = call @count(%zero) : (tensor<i32>) -> tensor<i32>
    return %count : tensor<i32>
  }
  func.func private @count(%zero: tensor<i32>) -> tensor<i32> {
    %count = "stablehlo.while"(%zero) ({
    ^bb0(%i: tensor<i32>):
      // A bound that the compiler cannot read off the loop.
      %square = stablehlo.multiply %i, %i {hloc.device = "forged"} : tensor<i32>
      %bound = stablehlo.constant dense<49> : tensor<i32>
      %goes = stablehlo.compare LT, %square, %bound : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %goes : tensor<i1>
    }, {
    ^bb0(%i: tensor<i32>):
      %one = stablehlo.constant dense<1> : tensor<i32>
      %next = stablehlo.add %i, %one : tensor<i32>
      stablehlo.return %next : tensor<i32>
    }) {hloc.trip_count = 2} : (tensor<i32>) -> tensor<i32>
    return %count : tensor<i32>
  }
  func.func private @forged() { return }
}

// RUN: echo 'func.func @main(%%x: tensor<f32> {hloc.variable = "forged", hloc.seed}) { return }' \
// RUN:   | hloc compile - --emit hlo | FileCheck %s --check-prefix=INPUT
// INPUT: @main(%arg0: tensor<f32> {hloc.name = "arg0", hloc.position = 0 : i64})

// RUN: hloc compile %s --emit hlo --probe '*' | not hloc run - --watch '*' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=OP
// OP: error: op 'hloc.{{[a-z]+}}' is hloc's own
