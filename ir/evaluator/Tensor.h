#ifndef HLOC_IR_EVALUATOR_TENSOR_H
#define HLOC_IR_EVALUATOR_TENSOR_H

#include "ir/base/Dims.h"
#include "ir/evaluator/Scalar.h"

namespace hloc::reference {

/// Calls `visit` on each index into `shape`, in row-major order.
void forEachIndex(ArrayRef<int64_t> shape,
                  function_ref<void(const Shape &)> visit);

struct Tensor {
  /// All bits are zero.
  explicit Tensor(Type type);
  explicit Tensor(Scalar scalar);
  /// With `make(index)` at each index.
  Tensor(Type type, function_ref<Scalar(const Shape &)> make);

  static FailureOr<Tensor> fromAttribute(ElementsAttr value);
  DenseElementsAttr toAttribute() const;

  ArrayRef<int64_t> getShape() const { return type.getShape(); }
  bool contains(ArrayRef<int64_t> index) const;
  Scalar &operator[](ArrayRef<int64_t> index) {
    return elements[getOffset(index)];
  }
  Scalar operator[](ArrayRef<int64_t> index) const {
    return elements[getOffset(index)];
  }
  size_t getOffset(ArrayRef<int64_t> index) const;

  RankedTensorType type;
  std::vector<Scalar> elements;
};

using Tensors = SmallVector<Tensor, 1>;
using Scalars = SmallVector<Scalar, 2>;

} // namespace hloc::reference

#endif // HLOC_IR_EVALUATOR_TENSOR_H
