#include "tools/cli/io/Files.h"

#include "runtime/formats/ElfFile.h"
#include "runtime/formats/MappedFile.h"
#include "support/OutputFile.h"

#include <cerrno>
#include <cstdio>
#include <filesystem>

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

absl::Status writeFile(const std::string &path,
                       std::span<const std::string_view> pieces) {
  OutputFile file(path);
  for (std::string_view piece : pieces)
    file.write(piece);
  if (file.commit())
    return absl::OkStatus();
  return fault("cannot write '", path, "': ", std::strerror(errno));
}

} // namespace hloc::cli
