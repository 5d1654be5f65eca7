// Finds the PTX that a cubin was assembled from, which the simulator runs in
// its place.

#ifndef HLOC_TOOLS_GPUSIM_DRIVER_TWINS_H
#define HLOC_TOOLS_GPUSIM_DRIVER_TWINS_H

#include "tools/gpusim/driver/Cubin.h"

namespace hloc::gpusim {

struct Twins {
  Cubin cubin;
  std::string_view ptx;
};

/// The twin is in the same program or library as the cubin at `image`, and has
/// the same kernels. Empty if no text there fits, or if different ones do.
std::optional<Twins> findTwins(const char *image);

} // namespace hloc::gpusim

#endif
