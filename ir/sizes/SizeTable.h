// The sizes that a run works out from the shapes of its inputs.
//
// A function lists them as rows of an operation and two numbers, which are
// mostly earlier rows. The runtime evaluates the list, and gives the program
// the first rows as an argument.

#ifndef HLOC_IR_SIZES_SIZETABLE_H
#define HLOC_IR_SIZES_SIZETABLE_H

#include "ir/sizes/Size.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <map>

namespace hloc {

/// The values are those of hloc_abi_size_op.
enum class SizeOp : int64_t {
  Constant,
  InputAxis,
  Add,
  Multiply,
  FloorDivide,
  Min,
  Max,
  Found
};

/// Row 0 is the constant 0, so as a reference 0 can stand for "fixed".
using SizeRow = int64_t;

class SizeTable {
public:
  SizeTable() { add(SizeOp::Constant, 0); }
  /// Of a function whose sizes are all fixed, an empty one.
  explicit SizeTable(func::FuncOp function);
  void attachTo(func::FuncOp function) const;

  /// Equal rows are listed once.
  SizeRow add(SizeOp op, int64_t a, int64_t b = 0);
  /// Of a size that is known before the run.
  SizeRow add(const Size &size,
              function_ref<SizeRow(const SizeAtom &)> ofDimension);
  /// The row that `row` is a multiple of, and that number; else itself and 1.
  std::pair<SizeRow, int64_t> takeFactor(SizeRow row) const;
  int64_t size() const { return std::ssize(rows); }

private:
  Shape numbers;
  std::map<std::array<int64_t, 3>, SizeRow> rows;
};

/// The argument that holds the first rows. Null if all sizes are fixed.
BlockArgument getSizesArgument(func::FuncOp function);

} // namespace hloc

#endif // HLOC_IR_SIZES_SIZETABLE_H
