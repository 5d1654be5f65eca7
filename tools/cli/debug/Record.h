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
  /// Of a find_nan: whether it is known to have reached no output.
  bool isHarmless() const {
    return fields["reached"].kind == runtime::Json::Kind::Array &&
           fields["reached"].items.empty();
  }

  std::string line;
  runtime::Json fields;
};

/// With "#2" after the third of a name.
std::string spellTensorName(const runtime::Json &tensor);
/// "run 0, iteration 3", or of a sharded model "run 0 of device 2"
std::string spellMoment(const Record &record);
/// Whether the op is in the user's own code, and not in a library that it
/// calls.
bool isUsersOwn(const Record &record);
/// The user's line, and the library's if the op was made in one.
std::string spellOrigin(const Record &record);
/// "'a', 'b', 'c' and 4 more"
std::string spellNames(std::span<const std::string> names);
std::vector<std::string> getTexts(const runtime::Json &list);
std::string spellSummary(const runtime::Json &summary);

/// One line. `values` shows those of an identity.
std::string describeRecord(const Record &record, const std::string &values);

/// Of a record of --find-nan: what it found, after `lead` if that is an op.
std::string describeCause(const Record &record, const char *lead);
/// A paragraph on a record of --find-nan; a line if it is harmless.
std::string describeFinding(const Record &record);

} // namespace hloc::cli

#endif // HLOC_TOOLS_CLI_DEBUG_RECORD_H
