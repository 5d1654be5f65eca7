// The index of a checkpoint: a table in LevelDB's format.

#ifndef HLOC_COMPILER_IMPORT_TENSORFLOW_MODEL_SORTEDTABLE_H
#define HLOC_COMPILER_IMPORT_TENSORFLOW_MODEL_SORTEDTABLE_H

#include "llvm/ADT/StringRef.h"

#include <map>
#include <optional>
#include <string>

namespace hloc::tf {

using SortedTable = std::map<std::string, std::string, std::less<>>;

/// Nothing if the file is damaged.
std::optional<SortedTable> readSortedTable(llvm::StringRef file);

/// CRC-32C, rotated and offset as these files store it.
uint32_t getMaskedChecksum(llvm::StringRef bytes);

} // namespace hloc::tf

#endif // HLOC_COMPILER_IMPORT_TENSORFLOW_MODEL_SORTEDTABLE_H
