#include "tools/gpusim/launcher/Simulation.h"

#include <cstdio>

int main(int argc, char **argv) {
  using namespace hloc::gpusim;
  std::string error;
  std::optional<Options> options = parseOptions({argv + 1, argv + argc}, error);
  if (!options) {
    std::fprintf(stderr, "hloc-gpusim: %s\n\n%s", error.c_str(), getUsage());
    return 2;
  }
  if (!options->wantsHelp && !options->wantsVersion)
    return simulate(*options);
  std::fputs(options->wantsHelp ? getUsage()
                                : "hloc-gpusim " HLOC_VERSION_STRING "\n",
             stdout);
  return 0;
}
