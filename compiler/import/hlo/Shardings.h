// Carries what HLO text says of shardings over to the attributes that StableHLO
// has for it.

#ifndef HLOC_COMPILER_IMPORT_HLO_SHARDINGS_H
#define HLOC_COMPILER_IMPORT_HLO_SHARDINGS_H

#include "compiler/import/hlo/Instruction.h"

namespace hloc::hlo {

/// For each of the `count` values of what has these fields.
SmallVector<DictionaryAttr> takeShardings(Source &source, Fields &fields,
                                          size_t count);

/// Says it of `values`, which the ops after `previous` have made.
void keepShardings(Instruction &in, Values &values, Operation *previous);

} // namespace hloc::hlo

#endif // HLOC_COMPILER_IMPORT_HLO_SHARDINGS_H
