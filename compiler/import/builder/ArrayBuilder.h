// Operations on whole arrays, as NumPy has them, for frontends whose ops are
// larger than StableHLO's. It knows nothing of any framework.

#ifndef HLOC_COMPILER_IMPORT_BUILDER_ARRAYBUILDER_H
#define HLOC_COMPILER_IMPORT_BUILDER_ARRAYBUILDER_H

#include "compiler/import/builder/Expr.h"
#include "ir/base/Dims.h"
#include "ir/stablehlo/Checks.h"
#include "ir/stablehlo/Window.h"

#include "llvm/Support/FormatVariadic.h"

namespace hloc {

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

/// Once an operation has failed it gives a harmless value, and the caller is to
/// throw away whatever was built. A `dim` is one that axis() has checked.
class ArrayBuilder : public HloBuilder {
public:
  using HloBuilder::HloBuilder;

  /// Only the first failure is kept.
  template <typename... Arguments>
  void fail(const char *format, Arguments &&...arguments) {
    if (error.empty())
      error = llvm::formatv(format, arguments...);
  }
  bool hasFailed() const { return !error.empty(); }
  const std::string &getError() const { return error; }

  Expr wrap(Value value) { return {*this, value}; }
  /// Counts a negative one from the end.
  int64_t axis(int64_t given, int64_t rank);
  Value makeIntegers(ArrayRef<int64_t> values, Type element);
  Value makeInteger(int64_t value, Type element);
  Expr zeros(ArrayRef<int64_t> shape, Type element);
  Expr positions(ArrayRef<int64_t> shape, int64_t dim);
  /// These two broadcast as NumPy does.
  Shape getCommonShape(ArrayRef<int64_t> a, ArrayRef<int64_t> b);
  Expr expand(Value value, ArrayRef<int64_t> shape);
  /// A vector along one dimension of `like`.
  Expr along(Value vector, Value like, int64_t dim);
  Value insertAxis(Value value, int64_t at);
  Value tile(Value value, ArrayRef<int64_t> multiples);

  void fillBody(Region &body, Combiner combiner, Type element);
  /// The scalar that changes nothing. For Min and Max it may be infinite.
  Value getNeutral(Combiner combiner, Type element);
  Expr reduceOver(Combiner combiner, Value input, ArrayRef<int64_t> dims);
  /// The same, with each result in every element that went into it.
  Expr reduceAndSpread(Combiner combiner, Value x, int64_t dim);
  /// Integers are summed, and come out, in 64 bits.
  Expr mean(Expr x, ArrayRef<int64_t> dims);
  /// The i32 position of the first Min or Max. NaN loses to every number.
  Expr findExtreme(Combiner combiner, Expr x, int64_t dim);
  Expr scan(Combiner combiner, Expr x, int64_t dim, bool isReversed,
            bool isExclusive);
  Expr softmax(Expr x, int64_t dim);
  Expr logSoftmax(Expr x, int64_t dim);

  /// With `depth` dimensions from `dim` on indexed by the last of `indices`, or
  /// if `depth` is negative, one dimension by each element. An index out of
  /// range is clamped.
  Expr gather(Value source, Value indices, int64_t dim, int64_t batchRank,
              int64_t depth);
  Expr take(Value source, Value indices, int64_t dim, int64_t batchRank = 0);
  /// Combines `updates` into `base`, skipping those out of range. The last
  /// dimension of `indices` holds the parts of each.
  Expr scatter(Combiner combiner, Value base, Value indices, Value updates);
  /// The same, where each index is a row.
  Expr scatterRows(Combiner combiner, Value base, Value indices, Value updates);

  /// Of two stacks of matrices, which broadcast.
  Value multiplyMatrices(Value a, Value b, bool flipsA, bool flipsB,
                         Type element);
  /// Of one or two inputs. The equation has its "->".
  Value einsum(StringRef equation, ArrayRef<Value> inputs);

  DenseIntElementsAttr getPadding(const Window &window);
  /// Pools. Here and in the next, the window covers every dimension.
  Expr reduceWindows(Combiner combiner, Value input, const Window &w);
  /// Makes means of the sums of windows over `input`. Padding does not count.
  Expr divideByCounts(Expr sums, ArrayRef<int64_t> input, const Window &w);
  /// `layouts` are those of ConvDimensionsAttr, and `shape` is the result's.
  Value convolve(Value input, Value filter, const Window &w,
                 ArrayRef<Shape> layouts, ArrayRef<int64_t> shape,
                 int64_t featureGroups, int64_t batchGroups);

private:
  std::string error;
};

/// As f32, if it is a narrower float.
Expr widen(Expr value);
/// As Python's // and %.
Expr floorDivide(Expr x, Expr y);
Expr floorModulo(Expr x, Expr y);

/// From the first to the last of `count` elements that are `step` apart.
int64_t getSpan(int64_t count, int64_t step);
Shape countPositions(ArrayRef<int64_t> input, const Window &w);
/// Pads so that only the strides shrink `input`. An odd element goes last.
void padToKeepSize(Window &w, ArrayRef<int64_t> input);

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_BUILDER_ARRAYBUILDER_H
