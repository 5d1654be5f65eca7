// Counts what one request of a warp would cost a card's memory system.

#ifndef HLOC_TOOLS_GPUSIM_PTX_TRAFFIC_H
#define HLOC_TOOLS_GPUSIM_PTX_TRAFFIC_H

#include "tools/gpusim/ptx/Launch.h"

namespace hloc::gpusim {

/// Each of `lanes` is about to access `bytes` at its address.
void countTraffic(const Warp &warp, const Instruction &instruction, Mask lanes,
                  unsigned bytes);

} // namespace hloc::gpusim

#endif
