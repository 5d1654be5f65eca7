// RUN: hloc-opt %s --hloc-drop-results | FileCheck %s

!t = tensor<4xf32>

// CHECK-LABEL: func @a_probed_program_only_observes(%arg0: tensor<4xf32>) attributes
// CHECK-NEXT:    stablehlo.exponential
// CHECK-NEXT:    hloc.probe 0
// CHECK-NEXT:    return{{$}}
func.func @a_probed_program_only_observes(%x: !t {hloc.donated_to = 0}) -> !t
    attributes {hloc.probes = []} {
  %e = stablehlo.exponential %x : !t
  hloc.probe 0 %e : !t
  %s = stablehlo.add %e, %x : !t
  return %s : !t
}

// CHECK-LABEL: func @a_plain_program_stays(%arg0: tensor<4xf32> {hloc.donated_to = 0 : i64}) ->
func.func @a_plain_program_stays(%x: !t {hloc.donated_to = 0}) -> !t {
  return %x : !t
}
