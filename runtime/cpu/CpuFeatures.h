// Matches the features that targets need to those of the processor.

#ifndef HLOC_RUNTIME_CPU_CPUFEATURES_H
#define HLOC_RUNTIME_CPU_CPUFEATURES_H

#include "hloc/abi.h"
#include "runtime/base/Error.h"

#include <span>
#include <string_view>
#include <vector>

namespace hloc::runtime {

/// In LLVM's spelling, those that both the processor and the kernel support.
std::vector<std::string_view> detectCpuFeatures();

/// The most demanding of `targets` that needs only `features`.
Result<const hloc_abi_target *>
chooseCpuTarget(std::span<const hloc_abi_target *const> targets,
                std::span<const std::string_view> features);

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_CPU_CPUFEATURES_H
