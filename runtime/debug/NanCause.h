// Whether a tensor is where values that are not finite come from.

#ifndef HLOC_RUNTIME_DEBUG_NANCAUSE_H
#define HLOC_RUNTIME_DEBUG_NANCAUSE_H

#include "hloc/abi.h"
#include "hloc/debug.h"

#include <span>

namespace hloc::runtime {

inline int64_t countNonFinite(const hloc_summary &summary) {
  return summary.nan_count + summary.positive_inf_count +
         summary.negative_inf_count;
}

/// A hloc_nan_cause, or 0 if the tensor is finite or only passes on what it was
/// given. `latest` is the last summary of each of `probes`.
inline int64_t findNanCause(size_t number,
                            std::span<const hloc_abi_probe> probes,
                            std::span<const hloc_summary> latest) {
  const hloc_abi_probe &probe = probes[number];
  if (countNonFinite(latest[number]) == 0 ||
      probe.origin == HLOC_ORIGIN_PASSED_ON)
    return 0;
  if (probe.origin == HLOC_ORIGIN_INPUT)
    return HLOC_CAUSE_INPUT;

  bool wereFinite = true, hadConstantNan = false, hadOtherNan = false;
  for (int64_t operand : std::span(probe.operands, probe.num_operands)) {
    wereFinite &= countNonFinite(latest[operand]) == 0;
    (probes[operand].origin == HLOC_ORIGIN_FROM_CONSTANTS ? hadConstantNan
                                                          : hadOtherNan) |=
        latest[operand].nan_count != 0;
  }
  bool isComputed = probe.origin == HLOC_ORIGIN_COMPUTED;
  if (latest[number].nan_count == 0)
    return isComputed && wereFinite ? HLOC_CAUSE_OP : 0;
  if (hadOtherNan || probe.num_operands == 0)
    return 0;
  if (hadConstantNan)
    return isComputed ? HLOC_CAUSE_CONSTANT : 0;
  return HLOC_CAUSE_OP;
}

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_DEBUG_NANCAUSE_H
