// What the kernels of solvers share. One thread has a whole matrix, or one for
// each lane.

#ifndef HLOC_COMPILER_CODEGEN_KERNELS_LOCALARRAY_H
#define HLOC_COMPILER_CODEGEN_KERNELS_LOCALARRAY_H

#include "compiler/codegen/kernels/Memory.h"

namespace hloc {

/// A private array with one vector of lanes in each slot.
class LocalArray {
public:
  LocalArray(LoopNest &nest, Type element, int64_t slots, int64_t width)
      : nest(nest), stride(llvm::PowerOf2Ceil(width)),
        lanes(nest.createLanes(width)),
        memory(Memory::allocate(nest, element, slots * stride)) {}

  Element get(IndexExpr slot) const {
    return memory.loadInBounds(nest, slot * stride + lanes);
  }
  void set(IndexExpr slot, Element element) const {
    memory.store(nest, slot * stride + lanes, element);
  }

private:
  LoopNest &nest;
  int64_t stride;
  IndexExpr lanes;
  Memory memory;
};

/// Loops over a matrix. If all are written out, it lives in registers.
struct MatrixLoops {
  Elements operator()(IndexExpr begin, IndexExpr end, Elements carried,
                      LoopNest::LoopBody body) const {
    if (!areWrittenOut)
      return nest.loop(begin, end, 1, carried, body);
    for (int64_t i = begin.getOffset(); i < end.getOffset(); ++i)
      carried = body(nest.getConstant(i), carried);
    return carried;
  }

  void operator()(IndexExpr begin, IndexExpr end,
                  function_ref<void(IndexExpr)> body) const {
    (*this)(begin, end, {}, [&](IndexExpr i, const Elements &) {
      body(i);
      return Elements();
    });
  }

  LoopNest &nest;
  bool areWrittenOut;
};

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_KERNELS_LOCALARRAY_H
