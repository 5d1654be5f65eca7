// Builds StableHLO ops with inferred types, for import and for expansions.

#ifndef HLOC_IR_BUILDER_HLOBUILDER_H
#define HLOC_IR_BUILDER_HLOBUILDER_H

#include "ir/hloc/Hloc.h"

namespace hloc {

class HloBuilder {
public:
  HloBuilder(OpBuilder &builder, Location loc) : builder(builder), loc(loc) {}

  template <typename Op, typename... Arguments>
  Op create(Arguments &&...arguments) {
    return Op::create(builder, loc, std::forward<Arguments>(arguments)...);
  }
  /// A pointwise op whose result has the type of its last operand.
  template <typename Op>
  Value apply(ValueRange operands) {
    return Op::create(builder, loc, TypeRange(operands.back().getType()),
                      operands, ArrayRef<NamedAttribute>());
  }

  Value constant(ElementsAttr value) { return create<ConstantOp>(value); }
  Value splat(ArrayRef<int64_t> shape, Type element, double value);
  Value splatLike(Value like, double value);
  Value iota(ArrayRef<int64_t> shape, Type element, int64_t dim);

  Value compare(ComparisonDirection direction, Value lhs, Value rhs);
  Value select(Value predicate, Value onTrue, Value onFalse);
  Value convert(Value value, Type element);
  Value real(Value value);
  Value imag(Value value);
  Value complex(Value real, Value imag);
  /// A real value is its own conjugate.
  Value conjugate(Value value);

  /// These return their operand where they would change nothing.
  Value broadcast(Value value, ArrayRef<int64_t> shape, ArrayRef<int64_t> dims);
  Value reshape(Value value, ArrayRef<int64_t> shape);
  Value transpose(Value value, ArrayRef<int64_t> permutation);
  /// Swaps the last two dimensions.
  Value transposeMatrices(Value value);
  Value reverse(Value value, ArrayRef<int64_t> dims);
  /// A negative `dim` counts from the end, here and below.
  Value slice(Value value, int64_t dim, int64_t begin, int64_t end);
  Value slice(Value value, ArrayRef<int64_t> starts, ArrayRef<int64_t> limits,
              ArrayRef<int64_t> strides);
  Value pad(Value value, Value padding, ArrayRef<int64_t> low,
            ArrayRef<int64_t> high, ArrayRef<int64_t> interior);
  Value padEnd(Value value, Value padding, int64_t dim, int64_t count);
  Value concatenate(ValueRange values, int64_t dim);

  /// The body is left for the caller to fill.
  ReduceOp reduce(ValueRange inputs, ValueRange inits, ArrayRef<int64_t> dims);
  /// Reduces with a binary op, such as AddOp::getOperationName().
  Value reduce(StringRef opName, Value input, Value init,
               ArrayRef<int64_t> dims);
  Value dot(Value lhs, Value rhs, DotDimensionsAttr dims, Type element);
  /// [..., m, k] times [..., k, n].
  Value matmul(Value lhs, Value rhs);

  OpBuilder &builder;
  Location loc;
};

} // namespace hloc

#endif // HLOC_IR_BUILDER_HLOBUILDER_H
