// Sharding says where a tensor lies, and on one device there is nothing to say.

#ifndef HLOC_COMPILER_IMPORT_SCREENING_SHARDING_H
#define HLOC_COMPILER_IMPORT_SCREENING_SHARDING_H

#include "ir/base/Support.h"

#include "mlir/IR/BuiltinOps.h"

namespace hloc {

/// Just enough of Shardy's `sdy` dialect to parse it.
void registerShardingDialect(DialectRegistry &registry);

/// Removes `sdy` ops and the custom calls that came before them. Fails on code
/// written for each device of several. Takes and leaves a verified module.
LogicalResult removeSharding(ModuleOp module);

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_SCREENING_SHARDING_H
