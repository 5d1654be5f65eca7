// A statistics program is a small function that counts or sums up the elements
// of a tensor. It is compiled like any other, so both targets get it from the
// one emitter, and all the probes of one type, size and device share it.

#ifndef HLOC_PASSES_PROBES_STATISTICS_H
#define HLOC_PASSES_PROBES_STATISTICS_H

#include "ir/hloc/Hloc.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace hloc {

enum class StatisticsKind { NanCount, Summary };

/// Which program measures `tensor`, where it lies. Null if none is needed:
/// there are no elements, or none of them can be NaN. If its size `varies`, the
/// program takes only as many as row 1 of its size table says.
Attribute getStatisticsKey(StatisticsKind kind, Value tensor, bool varies);

/// Its results are f64 scalars, in the order of hloc_abi_reading.
OwningOpRef<func::FuncOp> buildStatistics(Attribute key);

/// Null of any other function.
Attribute getStatisticsKey(func::FuncOp program);

} // namespace hloc

#endif // HLOC_PASSES_PROBES_STATISTICS_H
