// The constants of all programs and targets of an artifact, each once.

#ifndef HLOC_COMPILER_ARTIFACT_WEIGHTPOOL_H
#define HLOC_COMPILER_ARTIFACT_WEIGHTPOOL_H

#include "compiler/codegen/program/Program.h"

#include "llvm/ADT/MapVector.h"

#include <unordered_map>

namespace hloc {

class WeightPool {
public:
  explicit WeightPool(ArrayRef<Program> programs);

  int64_t getSize() const { return size; }
  /// Where a constant buffer of one of those programs begins, and its cuts if
  /// it is sharded.
  using Place = std::pair<int64_t, ArrayRef<int64_t>>;
  Place getPlace(const Program &program, int64_t buffer) const {
    return ofBuffers.at({&program, buffer});
  }
  void write(llvm::raw_ostream &stream) const;

private:
  /// The first constant that was seen to have the same bytes.
  ElementsAttr findFirst(ElementsAttr value);

  DenseMap<std::pair<const char *, size_t>, ElementsAttr> byAddress;
  /// By the hash of their bytes, which a growing table must not compute again.
  std::unordered_map<size_t, SmallVector<DenseResourceElementsAttr, 1>> byHash;
  llvm::MapVector<ElementsAttr, int64_t> offsets;
  DenseMap<std::pair<const Program *, int64_t>, Place> ofBuffers;
  int64_t size = 0;
};

} // namespace hloc

#endif // HLOC_COMPILER_ARTIFACT_WEIGHTPOOL_H
