// Checks the caller's buffers against a signature.

#ifndef HLOC_RUNTIME_MODEL_BUFFERCHECKER_H
#define HLOC_RUNTIME_MODEL_BUFFERCHECKER_H

#include "runtime/model/Shapes.h"

namespace hloc::runtime {

class BufferChecker {
public:
  explicit BufferChecker(const Signature &signature);

  /// Allocates only to report an error.
  Status check(Buffers inputs, Buffers outputs);
  /// Of the last check, if that passed.
  const Shapes &getShapes() const { return shapes; }

private:
  struct Extent {
    uintptr_t begin;
    uintptr_t end;
    const hloc_tensor_info *tensor;
    bool isOutput;
  };

  Status checkOverlap(Buffers inputs, Buffers outputs);

  Shapes shapes;
  /// For each input, the output that it is donated to, or -1.
  std::vector<int64_t> recipients;
  std::vector<Extent> extents;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_MODEL_BUFFERCHECKER_H
