#ifndef HLOC_SUPPORT_SCRATCHFILE_H
#define HLOC_SUPPORT_SCRATCHFILE_H

#include <string>
#include <string_view>

namespace hloc {

/// A file in $TMPDIR with no name there, which goes when this does.
class ScratchFile {
public:
  ScratchFile();
  ScratchFile(const ScratchFile &) = delete;
  ~ScratchFile();

  /// Empty unless it could not be made or written.
  const std::string &getProblem() const { return problem; }
  /// Child processes can use it too.
  std::string getPath() const;
  void write(std::string_view bytes);

private:
  void noteFailure();

  int file;
  std::string problem;
};

} // namespace hloc

#endif // HLOC_SUPPORT_SCRATCHFILE_H
