// The indices that a kernel goes through: a shape, and along each dimension how
// many a run needs.

#ifndef HLOC_COMPILER_CODEGEN_KERNELS_DOMAIN_H
#define HLOC_COMPILER_CODEGEN_KERNELS_DOMAIN_H

#include "compiler/codegen/kernels/LoopNest.h"
#include "ir/sizes/Limits.h"

namespace hloc {

struct Domain {
  /// All of a shape.
  Domain(ArrayRef<int64_t> shape = {})
      : bounds(shape), ends(shape.begin(), shape.end()) {}
  Domain(const Shape &shape) : Domain(ArrayRef(shape)) {}
  Domain(std::initializer_list<int64_t> shape) : Domain(ArrayRef(shape)) {}
  Domain(int64_t size) : Domain(ArrayRef(size)) {}
  /// Within limits on an offset in which the last dimension has `stride`. A
  /// dimension is cut in two where a limit is on its lower part.
  Domain(LoopNest &nest, ArrayRef<int64_t> shape, ArrayRef<Limit> limits,
         int64_t stride = 1);

  bool isWhole() const { return areFixed(ends); }
  Size count() const { return product(ends); }
  /// As one dimension, up to the end of its first.
  Domain flatten() const;
  Domain dropBack() const;
  Domain takeBack() const;
  /// Counts the pieces of `length` along `dim`, in place of the elements.
  Domain inPieces(size_t dim, int64_t length) const;
  /// With the dimensions of `inner` after its own.
  Domain operator*(const Domain &inner) const;

  /// Of the `number`th that is needed.
  Index locate(LoopNest &nest, IndexExpr number) const;
  IndexExpr getOffset(LoopNest &nest, IndexExpr number) const {
    return isWhole() ? number
                     : linearize(nest.indices, locate(nest, number), bounds);
  }

  Shape bounds;
  Sizes ends;
};

/// How many values of its digit are within `limit`.
Size getEnd(LoopNest &nest, const Limit &limit);

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_KERNELS_DOMAIN_H
