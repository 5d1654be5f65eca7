// The one way in which hloc writes files.
//
// A file has no name until it is whole, so however the process ends, nothing
// is left behind, and no signal handler is needed. Paths of open files need
// /proc.

#ifndef HLOC_SUPPORT_OUTPUTFILE_H
#define HLOC_SUPPORT_OUTPUTFILE_H

#include "support/BlockedSignals.h"

#include <optional>
#include <string>
#include <string_view>

namespace hloc {

/// False on failure, with errno set. A closed pipe or a limit on the size of
/// files is such a failure, and raises no signal.
bool writeAll(int file, std::string_view bytes);

/// Where the symbolic links at the end of `path` lead, even if nothing is
/// there. Stops at one that stands for an open file, such as /dev/fd/1.
std::string followLinks(std::string path);

/// Appears whole when it is committed, or else not at all. It remembers its
/// first failure, and does nothing after that.
class OutputFile {
public:
  /// Will replace the file that `path` leads to, with the same owner and
  /// permissions; one that may not be written is a failure. A device, a pipe or
  /// an open file like /dev/stdout is written to as it is.
  explicit OutputFile(const std::string &path);
  /// Will be a new file in the open `folder`, and follows no link. Fails with
  /// EEXIST if `name` is taken. Nothing is at stake, so it is not synced.
  OutputFile(int folder, std::string name);
  OutputFile(const OutputFile &) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  /// Both are false on failure, with errno set.
  [[nodiscard]] bool isGood() const;
  [[nodiscard]] bool commit();

private:
  /// The others begin with it, so that a std::bad_alloc in them closes files.
  OutputFile() = default;

  bool check(bool hasSucceeded);
  void create(const std::string &visibleName, mode_t mode);
  void copyPermissions(const std::string &path);
  bool link(const std::string &as);

  int file = -1, folder = -1, error = 0;
  bool replaces = true;
  std::string name;
  /// The name that it has before it is whole, if any. Signals wait meanwhile.
  std::string earlyName;
  std::optional<BlockedSignals> blocked;
};

} // namespace hloc

#endif // HLOC_SUPPORT_OUTPUTFILE_H
