#include "ir/evaluator/Tensor.h"
#include "ir/stablehlo/Constants.h"

#include <cstring>

namespace hloc::reference {

void forEachIndex(ArrayRef<int64_t> shape,
                  function_ref<void(const Shape &)> visit) {
  Shape index(shape.size(), 0);
  for (int64_t left = product(shape); left > 0; --left) {
    visit(index);
    for (size_t dim : llvm::reverse(llvm::seq(shape.size()))) {
      if (++index[dim] < shape[dim])
        break;
      index[dim] = 0;
    }
  }
}

Tensor::Tensor(Type type)
    : type(cast<RankedTensorType>(type)),
      elements(this->type.getNumElements(), {this->type.getElementType()}) {}

Tensor::Tensor(Scalar scalar)
    : type(RankedTensorType::get({}, scalar.type)), elements({scalar}) {}

Tensor::Tensor(Type type, function_ref<Scalar(const Shape &)> make)
    : type(cast<RankedTensorType>(type)) {
  forEachIndex(getShape(),
               [&](const Shape &index) { elements.push_back(make(index)); });
}

FailureOr<Tensor> Tensor::fromAttribute(ElementsAttr value) {
  if (!isTensorOf(value.getType(), "bsufc"))
    return failure();
  std::vector<char> storage;
  std::optional<ArrayRef<char>> bytes = getBytes(value, storage);
  if (!bytes)
    return failure();
  Tensor tensor(value.getType());
  Type element = value.getElementType(), part = getPartType(element);
  const char *next = bytes->data();
  auto read = [&] {
    uint64_t bits = 0;
    std::memcpy(&bits, next, getElementBytes(part));
    next += getElementBytes(part);
    return isBool(part) ? bits != 0 : bits & llvm::maxUIntN(getBitWidth(part));
  };
  for (Scalar &scalar : tensor.elements) {
    scalar.bits = read();
    scalar.imagBits = isComplex(element) ? read() : 0;
  }
  return tensor;
}

DenseElementsAttr Tensor::toAttribute() const {
  Type element = type.getElementType();
  std::vector<char> bytes;
  auto write = [&](uint64_t bits) {
    for (int64_t i = 0; i < getElementBytes(getPartType(element)); ++i)
      bytes.push_back(char(bits >> (8 * i)));
  };
  for (Scalar scalar : elements) {
    write(scalar.bits);
    if (isComplex(element))
      write(scalar.imagBits);
  }
  return createUniqued(type, bytes);
}

bool Tensor::contains(ArrayRef<int64_t> index) const {
  return llvm::equal(index, getShape(), [](int64_t position, int64_t size) {
    return 0 <= position && position < size;
  });
}

size_t Tensor::getOffset(ArrayRef<int64_t> index) const {
  assert(contains(index));
  size_t offset = 0;
  for (auto [position, size] : llvm::zip(index, getShape()))
    offset = offset * size + position;
  return offset;
}

} // namespace hloc::reference
