#include "support/ScratchFile.h"

#include "support/OutputFile.h"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <unistd.h>

namespace hloc {

static std::string getScratchFolder() {
  const char *chosen = std::getenv("TMPDIR");
  return chosen && *chosen ? chosen : "/tmp";
}

ScratchFile::ScratchFile() {
  std::string path = getScratchFolder() + "/hloc-XXXXXX";
  BlockedSignals blocked;
  file = mkstemp(path.data());
  if (file < 0)
    noteFailure();
  else
    unlink(path.c_str());
}

ScratchFile::~ScratchFile() {
  if (file >= 0)
    close(file);
}

void ScratchFile::noteFailure() {
  std::string cause = std::strerror(errno);
  problem = "cannot write a temporary file in '" + getScratchFolder() +
            "': " + cause + "; TMPDIR names the folder for those";
}

std::string ScratchFile::getPath() const {
  return "/dev/fd/" + std::to_string(file);
}

void ScratchFile::write(std::string_view bytes) {
  if (problem.empty() && !writeAll(file, bytes))
    noteFailure();
}

} // namespace hloc
