// The file that --stats writes.

#ifndef HLOC_TOOLS_GPUSIM_LAUNCHER_STATS_H
#define HLOC_TOOLS_GPUSIM_LAUNCHER_STATS_H

#include "tools/gpusim/core/ControlBlock.h"

#include <string>

namespace hloc::gpusim {

std::string formatStats(const ControlBlock &block);

} // namespace hloc::gpusim

#endif
