#include "ir/hloc/ProductOps.h"
#include "ir/base/Dims.h"
#include "ir/stablehlo/Checks.h"

#define GET_OP_CLASSES
#include "ir/ProductOps.cpp.inc"

namespace hloc {

Type getTensorCoreSumType(Type operand) {
  Builder builder(operand.getContext());
  if (operand.isInteger(8))
    return builder.getI32Type();
  return isa<Float16Type, BFloat16Type, Float32Type>(operand)
             ? builder.getF32Type()
             : Type();
}

/// Its last size counts the splits.
static LogicalResult checkTile(Operation *op, ArrayRef<int64_t> tile,
                               size_t count) {
  if (failed(checkCount(op, "tile", tile, count)))
    return failure();
  if (!llvm::all_of(tile.drop_back(), llvm::isPowerOf2_64) || tile.back() < 1)
    return op->emitOpError("needs a tile of powers of two, and a split");
  return success();
}

LogicalResult TiledMatmulOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  ArrayRef<int64_t> lhs = shapeOf(getLhs()), rhs = shapeOf(getRhs());
  if (lhs.size() != 3 || rhs.size() != 3 || lhs[0] != rhs[0] ||
      getDepth() != rhs[1 + getRhsDepthLast()])
    return emitOpError("needs two batches of matrices of one depth");
  for (Type type : getOperandTypes()) {
    Type element = getElementTypeOrSelf(type);
    if ((getTensorCores() ? getTensorCoreSumType(element) : element) !=
        elementOf(getResult()))
      return emitOpError("cannot sum products of ") << element << " so";
  }
  if (failed(checkTile(*this, getTile(), 3)))
    return failure();
  shapes.push_back({getTile()[2] * lhs[0], lhs[2 - getLhsDepthLast()],
                    rhs[2 - getRhsDepthLast()]});
  return success();
}

LogicalResult AttentionOp::inferShapes(SmallVectorImpl<Shape> &shapes) {
  ArrayRef<int64_t> q = shapeOf(getQueries()), k = shapeOf(getKeys()),
                    v = shapeOf(getValues());
  if (q.size() != 5 || k.size() != 4 || v.size() != 4 || q[4] != k[3] ||
      q.take_front(2) != k.take_front(2) || k.drop_back() != v.drop_back() ||
      (getFinite() && shapeOf(getFinite()) != q.take_front(2)))
    return emitOpError("has queries, keys and values that do not fit together");
  Builder builder(getContext());
  Type sum = RankedTensorType::get({}, elementOf(getKeys()).isF64()
                                           ? builder.getF64Type()
                                           : builder.getF32Type());
  SmallVector<Type> scalars = {sum};
  for (Value extra : getExtras()) {
    if (shapeOf(extra) != ArrayRef(join(q.drop_back(), k.slice(2, 1))))
      return emitOpError("needs an element of each extra for each score");
    scalars.push_back(typeOf(extra).clone(ArrayRef<int64_t>()));
  }
  if (getTile() && failed(checkTile(*this, *getTile(), 4)))
    return failure();
  Shape rows = {q[0], q[3], q[1], q[2]};
  if (int64_t splits = getTile() ? getTile()->back() : 1; splits > 1) {
    rows.insert(rows.begin(), splits);
    shapes.append(2, rows);
  }
  shapes.insert(shapes.begin(), join(rows, v.take_back()));
  return checkRegion(*this, getScore(), "score", scalars, sum);
}

} // namespace hloc
