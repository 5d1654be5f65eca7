// The tables of ops, and the few builders that several of them use.

#ifndef HLOC_COMPILER_IMPORT_TENSORFLOW_OPS_FAMILIES_H
#define HLOC_COMPILER_IMPORT_TENSORFLOW_OPS_FAMILIES_H

#include "compiler/import/tensorflow/Call.h"

namespace hloc::tf {

ArrayRef<OpRow> getColorOps();
ArrayRef<OpRow> getControlOps();
ArrayRef<OpRow> getElementwiseOps();
ArrayRef<OpRow> getImageOps();
ArrayRef<OpRow> getIndexingOps();
ArrayRef<OpRow> getListOps();
ArrayRef<OpRow> getMatrixOps();
ArrayRef<OpRow> getNetworkOps();
ArrayRef<OpRow> getOptimizerOps();
ArrayRef<OpRow> getPatchOps();
ArrayRef<OpRow> getProductOps();
ArrayRef<OpRow> getRandomOps();
ArrayRef<OpRow> getReductionOps();
ArrayRef<OpRow> getShapeOps();
ArrayRef<OpRow> getSliceOps();
ArrayRef<OpRow> getSolverOps();
ArrayRef<OpRow> getVariableOps();
ArrayRef<OpRow> getWindowOps();

/// For a node whose op is the name of a function.
const OpRow &getFunctionRow();

/// How a value takes in another.
enum class Combiner : uint8_t {
  Replace,
  Add,
  Sub,
  Mul,
  Div,
  Min,
  Max,
  LogSumExp
};

/// From a word in the op's name.
Combiner findCombiner(const Call &n);
void fillBody(Call &n, Region &body, Combiner combiner, Type element);
/// The scalar that changes nothing. For Min and Max it may be infinite.
Value getNeutral(Call &n, Combiner combiner, Type element);
Expr reduceOver(Call &n, Combiner combiner, Value input,
                ArrayRef<int64_t> dims);
/// As f32, if it is a narrower float.
Expr widen(Expr value);
/// Fails the run on an integer that is zero.
void checkDivisor(Call &n, Expr divisor);

/// Over every dimension of `input`, with the padding that the node asks for.
Window readWindow(Call &n, ArrayRef<int64_t> input, Shape sizes, Shape strides,
                  StringRef dilationAttr = "dilations");
/// The second versions take the sizes and the strides as their last inputs.
Window readPool(Call &n, ArrayRef<int64_t> input);
/// From the first to the last of `count` elements that are `step` apart.
int64_t getSpan(int64_t count, int64_t step);
Shape countPositions(ArrayRef<int64_t> input, const Window &window);
/// What a pooling op gives for these lists, which cover every dimension.
Expr reduceWindows(Call &n, Combiner combiner, Value input,
                   const Window &window);
DenseIntElementsAttr getPadding(Call &n, const Window &window);

/// The slices at `indices` along `axis`. An index out of range is clamped.
Expr take(Call &n, Value source, Value indices, int64_t axis,
          int64_t batchRank = 0);
/// The rows at `indices`, which must be in range.
Expr takeChecked(Call &n, Value source, Value indices);
/// Combines `updates` into the rows at `indices`, skipping those out of range.
Expr scatterRows(Call &n, Combiner combiner, Value base, Value indices,
                 Value updates);

/// Makes input 0, a variable, hold `value`, and gives it as the output.
Outputs assign(Call &n, Value value);
/// The variable with that key, made if it is new.
Slot *findVariable(Call &n, StringRef key, StringRef name, Type element,
                   const PartialShape &shape);

} // namespace hloc::tf

#endif // HLOC_COMPILER_IMPORT_TENSORFLOW_OPS_FAMILIES_H
