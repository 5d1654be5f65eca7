// Loaded PTX.

#ifndef HLOC_TOOLS_GPUSIM_DRIVER_MODULE_H
#define HLOC_TOOLS_GPUSIM_DRIVER_MODULE_H

#include "tools/gpusim/core/Machine.h"
#include "tools/gpusim/driver/Cubin.h"
#include "tools/gpusim/ptx/Kernel.h"

#include <optional>

namespace hloc::gpusim {

struct Function : Object {
  static constexpr std::string_view kKind = "function";
  /// Empty once the module is unloaded.
  Kernel kernel;
  /// Set by cuFuncSetAttribute.
  std::optional<uint64_t> maxDynamicSharedBytes;
  /// Zero unless ptxas has told.
  uint32_t registers = 0;
};

struct Module : Object {
  static constexpr std::string_view kKind = "module";
  std::string text;
  ModuleSyntax syntax;
  GlobalAddresses globals;
  std::map<std::string_view, Function *> functions;
};

/// Faults with ptxas's own words if it rejects `text`. Does nothing when
/// hloc-gpusim found no ptxas. Registers are counted only for --stats, since
/// that takes an optimizing run.
RegisterCounts checkWithPtxas(const std::string &text);

} // namespace hloc::gpusim

#endif
