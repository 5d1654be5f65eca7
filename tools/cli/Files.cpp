#include "tools/cli/Files.h"

#include "runtime/ElfFile.h"
#include "runtime/MappedFile.h"

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <sys/stat.h>
#include <unistd.h>

namespace hloc::cli {

absl::StatusOr<Bytes> allocateBytes(size_t size) {
  std::shared_ptr<void> memory(std::calloc(size ? size : 1, 1), std::free);
  if (!memory)
    return fault("out of memory: cannot allocate ", size, " bytes");
  return Bytes{{static_cast<const char *>(memory.get()), size}, memory};
}

static bool readPipe(const std::string &path, std::string &text) {
  FILE *file = std::fopen(path.c_str(), "rb");
  if (!file)
    return false;
  char block[1 << 16];
  while (!std::feof(file) && !std::ferror(file))
    text.append(block, std::fread(block, 1, sizeof(block), file));
  bool succeeded = !std::ferror(file);
  return std::fclose(file) == 0 && succeeded;
}

absl::StatusOr<Bytes> readFile(const std::string &path) {
  std::error_code ignored;
  if (std::filesystem::is_fifo(path, ignored)) {
    auto text = std::make_shared<std::string>();
    if (readPipe(path, *text))
      return Bytes{*text, text};
  } else if (std::shared_ptr file = runtime::MappedFile::open(path.c_str())) {
    if (file->getBytes().starts_with(runtime::kLfsMagic))
      return fault(
          "'", path,
          "' is a Git LFS pointer; fetch the file with `git lfs pull`");
    return Bytes{file->getBytes(), file};
  }
  return fault("cannot read '", path, "': ", std::strerror(errno));
}

static bool writeAndClose(FILE *file,
                          std::span<const std::string_view> pieces) {
  if (!file)
    return false;
  bool succeeded = true;
  for (std::string_view piece : pieces)
    if (succeeded && !piece.empty())
      succeeded = std::fwrite(piece.data(), piece.size(), 1, file) == 1;
  return std::fclose(file) == 0 && succeeded;
}

absl::Status writeFile(const std::string &path,
                       std::span<const std::string_view> pieces) {
  auto failure = [&] {
    return fault("cannot write '", path, "': ", std::strerror(errno));
  };
  // A device or a pipe must not be replaced.
  struct stat existing;
  bool exists = stat(path.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode))
    return writeAndClose(std::fopen(path.c_str(), "wb"), pieces)
               ? absl::OkStatus()
               : failure();

  std::error_code unresolved;
  std::string target = std::filesystem::canonical(path, unresolved);
  if (unresolved)
    target = path;
  std::string partial = target + ".XXXXXX";
  int descriptor = mkstemp(partial.data());
  if (descriptor < 0)
    return failure();
  mode_t mask = umask(0);
  umask(mask);
  fchmod(descriptor, exists ? existing.st_mode & 0777 : 0666 & ~mask);
  if (writeAndClose(fdopen(descriptor, "wb"), pieces) &&
      std::rename(partial.c_str(), target.c_str()) == 0)
    return absl::OkStatus();
  absl::Status status = failure();
  unlink(partial.c_str());
  return status;
}

} // namespace hloc::cli
