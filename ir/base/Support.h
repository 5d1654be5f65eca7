// What the generated op classes need: shapes, traits and shared hooks.

#ifndef HLOC_IR_BASE_SUPPORT_H
#define HLOC_IR_BASE_SUPPORT_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace hloc {

using namespace mlir;

using Shape = SmallVector<int64_t>;

inline RankedTensorType typeOf(Value value) {
  return cast<RankedTensorType>(value.getType());
}
inline ArrayRef<int64_t> shapeOf(Value value) {
  return typeOf(value).getShape();
}
inline int64_t rankOf(Value value) { return typeOf(value).getRank(); }
inline int64_t sizeOf(Value value) { return typeOf(value).getNumElements(); }
inline Type elementOf(Value value) { return typeOf(value).getElementType(); }

template <typename Op>
struct Pointwise : OpTrait::TraitBase<Op, Pointwise> {};
template <typename Op>
struct Expensive : OpTrait::TraitBase<Op, Expensive> {};
template <typename Op>
struct View : OpTrait::TraitBase<Op, View> {};

/// `kinds` is as in HloTensor.
bool isTensorOf(Type type, StringRef kinds);

LogicalResult verifyInferredShapes(Operation *op);
LogicalResult inferPointwiseShape(Operation *op,
                                  SmallVectorImpl<Shape> &shapes);

} // namespace hloc

#include "ir/Interfaces.h.inc"

#endif // HLOC_IR_BASE_SUPPORT_H
