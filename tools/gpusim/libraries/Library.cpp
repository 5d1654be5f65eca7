#include "tools/gpusim/libraries/Library.h"

namespace hloc::gpusim {

int &RealLibraryCall::getDepth() {
  thread_local int depth = 0;
  return depth;
}

} // namespace hloc::gpusim
