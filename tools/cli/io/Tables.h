// Text for a person to read in a terminal.

#ifndef HLOC_TOOLS_CLI_IO_TABLES_H
#define HLOC_TOOLS_CLI_IO_TABLES_H

#include "runtime/formats/Json.h"
#include "tools/cli/io/Errors.h"

#include <span>

namespace hloc::cli {

/// Keeps a name from a graph from steering the terminal.
std::string sanitize(std::string text);
std::string spell(const runtime::Json &value, const char *separator = ", ");
/// "f32[4,8]", of an object that has a type and a shape.
std::string spellTensorType(const runtime::Json &tensor);

using Row = std::vector<std::string>;

/// Indented, with the first `numRight` columns aligned to the right.
std::string alignColumns(std::span<const Row> rows, size_t numRight = 0);

} // namespace hloc::cli

#endif // HLOC_TOOLS_CLI_IO_TABLES_H
