// The command line of hloc-gpusim.

#ifndef HLOC_TOOLS_GPUSIM_LAUNCHER_OPTIONS_H
#define HLOC_TOOLS_GPUSIM_LAUNCHER_OPTIONS_H

#include "tools/gpusim/ControlBlock.h"

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace hloc::gpusim {

struct Options {
  Settings settings;
  bool usesPtxas = true;
  bool wantsHelp = false;
  bool wantsVersion = false;
  std::string statsPath;
  /// The sonames that must fail to load.
  std::vector<std::string> missingLibraries;
  /// Ends with a null pointer.
  std::vector<char *> command;
};

const char *getUsage();

/// Empty after wrong usage, which `error` then explains.
std::optional<Options> parseOptions(std::span<char *> arguments,
                                    std::string &error);

} // namespace hloc::gpusim

#endif
