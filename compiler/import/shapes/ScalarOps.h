// Exporters built on MLIR, such as torch-mlir, compute sizes with its `arith`,
// `shape` and `tensor` dialects.

#ifndef HLOC_COMPILER_IMPORT_SHAPES_SCALAROPS_H
#define HLOC_COMPILER_IMPORT_SHAPES_SCALAROPS_H

#include "ir/base/Support.h"

#include "mlir/IR/BuiltinOps.h"

namespace hloc {

void registerScalarDialects(DialectRegistry &registry);

bool isScalarDialectOp(Operation *op);

/// Casts the lists of `index` that StableHLO ops take to i64, as they need in
/// order to verify.
void castIndexOperands(ModuleOp module);

/// Folds those ops in program order.
class ScalarFolder {
public:
  /// Replaces the results that are tensors of numbers, and remembers the
  /// others. Leaves `op` itself, and whatever it cannot fold.
  LogicalResult fold(Operation *op);
  /// Erases those in `root` that nothing uses any more.
  static void eraseUnused(Operation *root);

private:
  void define(Value result, Attribute value);

  DenseMap<Value, Attribute> known;
};

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_SHAPES_SCALAROPS_H
