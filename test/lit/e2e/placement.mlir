// One program on the CPU and two GPUs, under each kind of binding.
// REQUIRES: cuda
// RUN: hloc compile %s --target cuda -o %t.so --log-placement 2>&1 | FileCheck %s --check-prefix=LOG
// LOG-DAG: start: gpu:1 (asked for /gpu:1; the graph's request)
// LOG-DAG: there: gpu:2 (asked for /device:GPU:2; the graph's request)
// LOG-DAG: back: cpu (asked for cpu; the graph's request)
// LOG-DAG: copy of there: from gpu:2, also held on cpu

// RUN: hloc-gpusim --gpus 4 --stats %t.json hloc run %t.so | FileCheck %s
// RUN: FileCheck %s --check-prefix=SAME < %t.json
// RUN: hloc-gpusim --gpus 4 --seed 5 --stats %t.json hloc run %t.so --redzones \
// RUN:   --device-map gpu:1=3,gpu:2=0 | FileCheck %s
// RUN: FileCheck %s --check-prefix=MAPPED < %t.json
// RUN: hloc-gpusim --gpus 4 --stats %t.json hloc run %t.so --device gpu:3 | FileCheck %s
// RUN: FileCheck %s --check-prefix=ONE < %t.json
// CHECK: = 0 7 14 21
// SAME: "devices_used": [1, 2]
// MAPPED: "devices_used": [0, 3]
// ONE: "devices_used": [3]

// RUN: hloc-gpusim --gpus 4 hloc run %s --device gpu:3 --log-placement 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=LOG,BOUND
// BOUND: every GPU above is bound to gpu:3
// RUN: hloc-gpusim --gpus 4 hloc run %s --target cuda --device-map gpu:1=3 --log-placement 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=LOG,REBOUND
// REBOUND: these GPUs are bound to others: gpu:1=3

// RUN: not hloc-gpusim --gpus 2 hloc run %t.so 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: there is no gpu:2{{.*}} --device-map gpu:2=N

// RUN: hloc inspect %t.so --json | FileCheck %s --check-prefix=JSON
// JSON: {"copied_to":["cpu"],"device":"gpu:2","entry":"main","name":"there","reason":"the graph's request","requested":"/device:GPU:2","runs":true

// RUN: hloc run %s 2>%t.err | FileCheck %s && FileCheck %s --check-prefix=MOVED < %t.err
// MOVED: warning: {{[0-9]+}} nodes cannot run on the device asked for
// RUN: hloc run %s --place '*=cpu' --strict-placement --copy-policy explicit | FileCheck %s
// RUN: not hloc compile %s --target cuda -o %t.so --copy-policy explicit 2>&1 \
// RUN:   | FileCheck %s --check-prefix=COPIES
// COPIES: error: the placement needs {{[0-9]+}} copies between devices
// RUN: not hloc run %s --place 'theer=cpu' 2>&1 | FileCheck %s --check-prefix=TYPO
// TYPO: --place 'theer' matches no node
// TYPO-NEXT: the nearest are 'there'

#one = loc(fused<{device = "/gpu:1"}>["start"])
#count = loc(fused<{device = "/gpu:1"}>["count"])
func.func @main() -> tensor<4xi32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %limit = stablehlo.constant dense<2> : tensor<i32>
  %x = stablehlo.iota dim = 0 : tensor<4xi32> loc(#one)
  %r:2 = stablehlo.while(%i = %zero, %a = %x) : tensor<i32>, tensor<4xi32>
  cond {
    %more = stablehlo.compare NE, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1> loc(#count)
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %one : tensor<i32> loc(#count)
    %b = stablehlo.add %a, %a : tensor<4xi32> loc(fused<{device = "/device:GPU:2"}>["there"])
    %c = stablehlo.add %b, %x {mhlo.frontend_attributes = {_xla_compute_type = "host"}}
        : tensor<4xi32> loc("back")
    stablehlo.return %next, %c : tensor<i32>, tensor<4xi32>
  } loc(#count)
  return %r#1 : tensor<4xi32>
}
