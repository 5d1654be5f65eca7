// The tiles that suit the ops of BlockOps.td on a GPU.

#ifndef HLOC_IR_TARGET_BLOCKTILES_H
#define HLOC_IR_TARGET_BLOCKTILES_H

#include "ir/hloc/BlockOps.h"

namespace hloc {

Shape chooseScanTile(ValueRange inputs);

/// As many as a block can hold, which leaves the least of a selection.
int64_t chooseSelectionItems(ValueRange inputs);
int64_t chooseSortItems(ValueRange inputs);

} // namespace hloc

#endif // HLOC_IR_TARGET_BLOCKTILES_H
