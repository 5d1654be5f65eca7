// As much of the zip format as npz files use.

#ifndef HLOC_TOOLS_CLI_ARRAYS_ZIP_H
#define HLOC_TOOLS_CLI_ARRAYS_ZIP_H

#include "tools/cli/io/Files.h"

#include <vector>

namespace hloc::cli {

struct ZipMember {
  std::string name;
  Bytes content;
};

bool isZip(std::string_view bytes);

/// Checks every member's CRC. Members that are not compressed are not copied.
absl::StatusOr<std::vector<ZipMember>> readZip(const Bytes &archive);

/// A member to write, whose content is a header followed by a body.
struct ZipSource {
  std::string name;
  std::string header;
  std::string_view body;
};

/// Writes without compression. The same members give the same bytes.
absl::Status writeZip(const std::string &path,
                      std::span<const ZipSource> members);

} // namespace hloc::cli

#endif // HLOC_TOOLS_CLI_ARRAYS_ZIP_H
