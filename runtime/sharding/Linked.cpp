// In the static runtime alone, which has the code for sharded models itself.

#include "runtime/sharding/Group.h"

namespace hloc::runtime {

Result<OpenGroup *> findGroupOpener() { return Group::open; }

} // namespace hloc::runtime
