// Reads what a file says of several devices: Shardy's `sdy` dialect, its
// spelling in frontend attributes, `mhlo.sharding`, and the groups of
// collectives.

#ifndef HLOC_COMPILER_IMPORT_SHARDING_SHARDING_H
#define HLOC_COMPILER_IMPORT_SHARDING_SHARDING_H

#include "ir/base/Support.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace hloc {

/// Just enough of Shardy's dialect to parse it. Its attributes stay text.
void registerShardingDialect(DialectRegistry &registry);

/// Puts the ops and annotations of ShardingOps.h in place of all those, or
/// nothing if there is one device. Takes and leaves a verified module, whose
/// `entry` has a flat signature.
LogicalResult readSharding(func::FuncOp entry);

/// Makes that module one for a single device. Fails if it has code that is
/// written for each of several, with `reason` as what stands in the way.
LogicalResult dropSharding(func::FuncOp entry, StringRef reason);

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_SHARDING_SHARDING_H
