#include "compiler/codegen/kernels/Domain.h"

namespace hloc {

Size getEnd(LoopNest &nest, const Limit &limit) {
  return nest.getSize(limit.row).ceilDiv(limit.unit).min(limit.count);
}

Domain::Domain(LoopNest &nest, ArrayRef<int64_t> shape, ArrayRef<Limit> limits,
               int64_t stride) {
  for (auto [dim, size] : llvm::enumerate(shape)) {
    Limits own;
    for (const Limit &limit : limits)
      if (auto part =
              limit.along(stride * product(shape.drop_front(dim + 1)), size))
        own.push_back(*part);
    llvm::stable_sort(own, [](Limit a, Limit b) {
      return a.stride * a.count < b.stride * b.count;
    });
    // From the innermost part outward.
    auto first = std::ssize(bounds);
    int64_t done = 1;
    for (const Limit &limit : own) {
      if (limit.stride % done != 0)
        continue;
      int64_t run = limit.stride / done;
      bounds.insert(bounds.begin() + first, limit.count * run);
      ends.insert(ends.begin() + first, getEnd(nest, limit) * run);
      done = limit.stride * limit.count;
    }
    if (done < size || own.empty()) {
      bounds.insert(bounds.begin() + first, size / done);
      ends.insert(ends.begin() + first, size / done);
    }
  }
}

Domain Domain::flatten() const {
  Domain flat(product(bounds));
  flat.ends[0] = ends[0] * product(ArrayRef(bounds).drop_front());
  return flat;
}

Domain Domain::dropBack() const {
  Domain rest = *this;
  rest.bounds.pop_back();
  rest.ends.pop_back();
  return rest;
}

Domain Domain::takeBack() const {
  Domain last(bounds.back());
  last.ends[0] = ends.back();
  return last;
}

Domain Domain::inPieces(size_t dim, int64_t length) const {
  Domain pieces = *this;
  pieces.bounds[dim] = llvm::divideCeilSigned(bounds[dim], length);
  pieces.ends[dim] = ends[dim].ceilDiv(length);
  return pieces;
}

Domain Domain::operator*(const Domain &inner) const {
  Domain both = *this;
  both.bounds.append(inner.bounds);
  both.ends.append(inner.ends);
  return both;
}

Index Domain::locate(LoopNest &nest, IndexExpr number) const {
  if (isWhole())
    return delinearize(number, bounds);
  Index index(bounds.size(), nest.getConstant(0));
  for (size_t dim = bounds.size(); dim-- > 0;) {
    if (product(ArrayRef(bounds).take_front(dim)) == 1) {
      LoopNest::Visit visit(nest, nest.getScopeOf(number));
      index[dim] = nest.bind(nest.emit(number), {0, bounds[dim] - 1});
      break;
    }
    IndexExpr rest = nest.divide(number, ends[dim]);
    if (ends[dim].isFixed()) {
      index[dim] = number.mod(bounds[dim]);
    } else {
      Lanes end = nest.emit(nest.emit(ends[dim]));
      LoopNest::Visit visit(nest, nest.getScopeOf(rest));
      index[dim] = nest.bind(nest.emit(number) - nest.emit(rest) * end,
                             {0, bounds[dim] - 1});
    }
    number = rest;
  }
  return index;
}

} // namespace hloc
