// Running a command against the stand-in libraries.

#ifndef HLOC_TOOLS_GPUSIM_LAUNCHER_SIMULATION_H
#define HLOC_TOOLS_GPUSIM_LAUNCHER_SIMULATION_H

#include "tools/gpusim/launcher/Options.h"

namespace hloc::gpusim {

/// Returns the command's exit status, as a shell would give it, or 1 if that
/// is 0 despite a fault. Prints its own errors.
int simulate(const Options &options);

} // namespace hloc::gpusim

#endif
