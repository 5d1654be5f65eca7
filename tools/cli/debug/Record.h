// What one debug op found in one tensor, in the form of a dump's index.

#ifndef HLOC_TOOLS_CLI_DEBUG_RECORD_H
#define HLOC_TOOLS_CLI_DEBUG_RECORD_H

#include "tools/cli/io/Tables.h"

namespace hloc::cli {

struct Record {
  /// Fails for anything but one line that a sink of this version could write.
  static absl::StatusOr<Record> parse(std::string_view line);

  const std::string &getDebugOp() const { return fields["debug_op"].text; }
  /// NaN and infinities, as far as its counts tell.
  int64_t countNonFinite() const;

  std::string line;
  runtime::Json fields;
};

/// With "#2" after the third of a name.
std::string spellTensorName(const runtime::Json &tensor);
/// "run 0, iteration 3"
std::string spellMoment(const Record &record);
std::string spellSummary(const runtime::Json &summary);

/// One line. `values` shows those of an identity.
std::string describeRecord(const Record &record, const std::string &values);

/// A paragraph on a record of --find-nan.
std::string describeFinding(const Record &record);

} // namespace hloc::cli

#endif // HLOC_TOOLS_CLI_DEBUG_RECORD_H
