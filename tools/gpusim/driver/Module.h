// Loaded PTX.

#ifndef HLOC_TOOLS_GPUSIM_DRIVER_MODULE_H
#define HLOC_TOOLS_GPUSIM_DRIVER_MODULE_H

#include "tools/gpusim/core/Machine.h"
#include "tools/gpusim/ptx/Kernel.h"

#include <optional>

namespace hloc::gpusim {

struct Function : Object {
  static constexpr std::string_view kKind = "function";
  /// Empty once the module is unloaded.
  Kernel kernel;
  /// Set by cuFuncSetAttribute.
  std::optional<uint64_t> maxDynamicSharedBytes;
};

struct Module : Object {
  static constexpr std::string_view kKind = "module";
  std::string text;
  ModuleSyntax syntax;
  GlobalAddresses globals;
  std::map<std::string_view, Function *> functions;
};

/// Faults with ptxas's own words if it rejects `text`. Does nothing when
/// hloc-gpusim found no ptxas.
void checkWithPtxas(const std::string &text);

} // namespace hloc::gpusim

#endif
