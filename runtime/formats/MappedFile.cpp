#include "runtime/formats/MappedFile.h"

#include <cerrno>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace hloc::runtime {

std::unique_ptr<MappedFile> MappedFile::open(const char *path) {
  std::unique_ptr<MappedFile> file(new MappedFile);
  struct stat status;
  if (stat(path, &status) != 0)
    return nullptr;
  if (!S_ISREG(status.st_mode)) {
    errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
    return nullptr;
  }
  int descriptor = ::open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    return nullptr;
  void *address = MAP_FAILED;
  if (fstat(descriptor, &status) == 0)
    address = status.st_size == 0 ? nullptr
                                  : mmap(nullptr, status.st_size, PROT_READ,
                                         MAP_PRIVATE, descriptor, 0);
  int error = errno;
  close(descriptor);
  errno = error;
  if (address == MAP_FAILED)
    return nullptr;

  file->data = static_cast<char *>(address);
  file->size = status.st_size;
  file->inode = status.st_ino;
  return file;
}

MappedFile::~MappedFile() {
  if (data)
    munmap(data, size);
}

} // namespace hloc::runtime
