// A file mapped into memory. The tools use this too, so it keeps to C++20.

#ifndef HLOC_RUNTIME_FORMATS_MAPPEDFILE_H
#define HLOC_RUNTIME_FORMATS_MAPPEDFILE_H

#include <cstdint>
#include <memory>
#include <string_view>

namespace hloc::runtime {

class MappedFile {
public:
  /// Maps a regular file for reading. Null on failure, with errno set.
  static std::unique_ptr<MappedFile> open(const char *path);

  MappedFile(const MappedFile &) = delete;
  MappedFile &operator=(const MappedFile &) = delete;
  ~MappedFile();

  std::string_view getBytes() const { return {data, size}; }
  uint64_t getInode() const { return inode; }

private:
  MappedFile() = default;

  char *data = nullptr;
  size_t size = 0;
  uint64_t inode = 0;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_FORMATS_MAPPEDFILE_H
