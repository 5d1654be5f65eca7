#include "passes/simplify/FoldViews.h"
#include "ir/Constants.h"
#include "ir/ElementTypes.h"
#include "ir/Indexing.h"

#include <cstring>

namespace hloc {

/// Copies the elements of `shape` that lie `strides` bytes apart.
static char *copyStrided(const char *from, char *to, ArrayRef<int64_t> shape,
                         ArrayRef<int64_t> strides, int64_t width) {
  if (shape.empty())
    return std::copy_n(from, width, to);
  if (shape.size() == 1 && strides[0] == width)
    return std::copy_n(from, width * shape[0], to);
  if (shape.size() == 1 && width == 4) {
    for (int64_t i = 0; i < shape[0]; ++i)
      std::memcpy(to + 4 * i, from + i * strides[0], 4);
    return to + 4 * shape[0];
  }
  for (int64_t i = 0; i < shape[0]; ++i)
    to = copyStrided(from + i * strides[0], to, shape.drop_front(),
                     strides.drop_front(), width);
  return to;
}

std::optional<ArrayRef<char>> readConstantView(Value value,
                                               std::vector<char> &storage) {
  if (ElementsAttr constant = getConstant(value))
    return getBytes(constant, storage);
  Operation *view = value.getDefiningOp();
  if (!view || !view->hasTrait<View>())
    return std::nullopt;
  Value operand = view->getOperand(0);
  std::optional<ArrayRef<char>> source = readConstantView(operand, storage);
  if (!source || isa<ReshapeOp>(view))
    return source;

  // Every view but a reshape has a constant stride in each dimension.
  IndexContext context;
  int64_t width = getElementBytes(elementOf(value));
  Index index = createIndex(context, shapeOf(value));
  IndexExpr offset =
      linearize(context, mapView(context, view, index), shapeOf(operand)) *
      width;
  Shape strides;
  for (IndexExpr position : index)
    strides.push_back(
        position.isConstant() ? 0 : *offset.getStride(position.getAtom()));
  std::vector<char> result(getTensorBytes(value));
  copyStrided(source->data() + offset.getOffset(), result.data(),
              shapeOf(value), strides, width);
  storage = std::move(result);
  return storage;
}

} // namespace hloc
