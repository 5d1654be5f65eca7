// Files are numbered, so no tensor's name has a say in any path. A record is
// either whole, with its file, or absent.

#include "runtime/base/Error.h"
#include "runtime/debug/Destination.h"
#include "support/OutputFile.h"

#include <cerrno>
#include <cinttypes>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace hloc::runtime {
namespace {

class DumpFolder final : public Destination {
public:
  using Destination::Destination;
  ~DumpFolder() override {
    for (int descriptor : {folder, index})
      if (descriptor >= 0)
        close(descriptor);
  }

  /// False if there is a dump already. Any other failure becomes the problem.
  bool open(const std::string &path) {
    for (size_t end = 0; end != path.npos;) {
      end = path.find('/', end + 1);
      if (mkdir(path.substr(0, end).c_str(), 0777) != 0 && errno != EEXIST)
        failWithErrno("cannot make the folder");
    }
    folder = ::open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 && !problem.empty())
      return true;
    problem.clear();
    // Never opens what is there already, so it follows no link.
    if (folder >= 0)
      index = openat(folder, kDumpIndexName,
                     O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666);
    if (index < 0 && errno == EEXIST)
      return false;
    if (index < 0)
      failWithErrno("cannot write to the folder");
    return true;
  }

private:
  bool write(std::string_view json, std::string_view header,
             std::string_view elements) override {
    std::string line(json), name;
    if (!header.empty() || !elements.empty()) {
      while (!addFile(name = format("%06" PRId64 ".npy", numFiles++), header,
                      elements))
        if (errno != EEXIST)
          return failWithErrno("cannot write");
      line.insert(line.size() - 1, format(", \"file\": \"%s\"", name.c_str()));
    }
    line += '\n';
    off_t indexSize = lseek(index, 0, SEEK_END);
    if (writeAll(index, line))
      return true;
    failWithErrno("cannot write");
    if (!name.empty())
      unlinkat(folder, name.c_str(), 0);
    std::ignore = ftruncate(index, indexSize);
    return false;
  }

  bool addFile(const std::string &name, std::string_view header,
               std::string_view elements) const {
    OutputFile file(folder, name);
    file.write(header);
    file.write(elements);
    return file.commit();
  }

  int folder = -1, index = -1;
  int64_t numFiles = 0;
};

} // namespace

std::unique_ptr<Destination> openDump(const char *folder, uint64_t limit) {
  auto dump = std::make_unique<DumpFolder>(limit);
  if (!dump->open(folder))
    return nullptr;
  return dump;
}

} // namespace hloc::runtime
