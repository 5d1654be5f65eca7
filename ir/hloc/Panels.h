// The bytes of a #hloc.panels.

#ifndef HLOC_IR_HLOC_PANELS_H
#define HLOC_IR_HLOC_PANELS_H

#include "ir/hloc/Hloc.h"

namespace hloc {

/// How many elements a list of (size, stride) counts through.
int64_t countSteps(ArrayRef<int64_t> steps);

/// The rows of a panel that holds `depth` elements of each column.
int64_t countWords(int64_t depth, int64_t line, Type element);

/// From the bytes of their source, or of one shard of that. Holds only a small
/// part of them at a time.
void writePanels(PanelsAttr panels, ArrayRef<char> source,
                 llvm::raw_ostream &stream);

} // namespace hloc

#endif // HLOC_IR_HLOC_PANELS_H
