#include "compiler/codegen/Program.h"

namespace hloc {

Program::Program(Target target, OwningOpRef<func::FuncOp> scheduled)
    : target(std::move(target)), function(std::move(scheduled)),
      buffers(getBufferTable(*function)), kernels(*function) {
  function->walk([&](FusionOp op) { fusions.push_back(op); });
  function->walk([&](LibraryCallOp op) { libraryCalls.push_back(op); });
}

int64_t Program::getExtent(BufferKind kind) const {
  int64_t extent = 0;
  for (BufferAttr buffer : buffers)
    if (buffer.getKind() == kind)
      extent = std::max(extent, buffer.getPlace() + buffer.getSize());
  return extent;
}

} // namespace hloc
