// How much of a multiprocessor a launch can fill.

#ifndef HLOC_TOOLS_GPUSIM_DRIVER_OCCUPANCY_H
#define HLOC_TOOLS_GPUSIM_DRIVER_OCCUPANCY_H

#include <cstdint>

namespace hloc::gpusim {

/// The blocks that one multiprocessor of an H100 holds at a time.
uint32_t countResidentBlocks(uint32_t threads, uint32_t registers,
                             uint32_t sharedBytes);

} // namespace hloc::gpusim

#endif
