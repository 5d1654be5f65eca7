// Loads and stores of elements at symbolic offsets.

#ifndef HLOC_COMPILER_CODEGEN_KERNELS_MEMORY_H
#define HLOC_COMPILER_CODEGEN_KERNELS_MEMORY_H

#include "compiler/codegen/kernels/LoopNest.h"

namespace hloc {

/// Dense elements of one type. All of these emit into the current scope.
struct Memory {
  /// On the stack.
  static Memory allocate(LoopNest &nest, Type element, int64_t size);

  /// A lane whose offset is out of bounds gets an arbitrary value.
  Element load(LoopNest &nest, IndexExpr offset) const;
  /// For an offset that is in bounds, though its range may not show it.
  Element loadInBounds(LoopNest &nest, IndexExpr offset) const;
  /// The offset is in bounds, and differs between lanes.
  void store(LoopNest &nest, IndexExpr offset, Element element) const;
  /// What `store` would write.
  llvm::Value *pack(LoopNest &nest, Element element) const;
  /// Into a CPU's second-level cache. The offset, in bytes, may be out of
  /// bounds.
  void prefetch(LoopNest &nest, IndexExpr offset) const;

  llvm::Value *address = nullptr;
  Type element;
  /// In elements.
  int64_t size = 0;
  /// In bytes.
  int64_t alignment = 1;
  /// Whole cache lines are stored past the cache. The kernel ends with a fence.
  bool isStreamed = false;
  /// Only the few rows in use exist, so no load may be hoisted.
  bool isPartial = false;
  /// If this holds a part of a tensor, the offset at which that begins.
  IndexExpr origin;
};

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_KERNELS_MEMORY_H
