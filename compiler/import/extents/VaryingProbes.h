// Gives the probes that were inserted before shapes were refined their sizes.
//
//   hloc.probe 3 %x : tensor<?x?xf32>
// becomes
//   hloc.probe 3 %extents : tensor<2xi64>
//   hloc.probe 4 %dense : tensor<4096xf32>

#ifndef HLOC_COMPILER_IMPORT_EXTENTS_VARYINGPROBES_H
#define HLOC_COMPILER_IMPORT_EXTENTS_VARYINGPROBES_H

#include "compiler/import/extents/Extents.h"
#include "passes/probes/ProbeTable.h"

namespace hloc {

/// For a frontend that adopts its own ops, before it labels a value that
/// varies: leaves in the function what a probe of that will need.
void prepareProbe(Extents &extents, HloBuilder &b, Value value);

/// Whether such a frontend has left no size to refine in `function`.
bool isAdopted(func::FuncOp function);

class VaryingProbes {
public:
  explicit VaryingProbes(func::FuncOp function)
      : function(function), given(listProbes(function)),
        numbers(given.size(), -1) {}

  /// For each probe that stays, in program order.
  void adopt(Extents &extents, ProbeOp probe);
  /// In place of that, for all the probes of such a frontend's function.
  void adoptPrepared();
  /// Replaces the function's table of probes, if it has one.
  void finish();

private:
  /// `shape` is null if it is fixed.
  void adopt(ProbeOp probe, Value shape, Value dense);

  func::FuncOp function;
  std::vector<ProbedTensor> given, adopted;
  /// For each of `given`, its place among `adopted`, or -1.
  Shape numbers;
};

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_EXTENTS_VARYINGPROBES_H
