#include "tools/gpusim/nccl/SharedFile.h"

#include "tools/gpusim/core/Machine.h"

#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <map>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace hloc::gpusim {
namespace {

std::map<FileAddress, SharedFile> &getFiles() {
  static auto &files = *new std::map<FileAddress, SharedFile>;
  return files;
}

bool requireSystem(bool hasWorked, const char *action) {
  return hasWorked ||
         require(false, CUDA_ERROR_OPERATING_SYSTEM, "cannot ", action,
                 " the memory that ranks share: ", std::strerror(errno));
}

struct stat getStatus(int descriptor) {
  struct stat status{};
  fstat(descriptor, &status);
  return status;
}

/// Locks on bytes belong to a process: they end with it, and no child of fork
/// shares them. The creator holds the first for good.
constexpr struct flock kSignOfLife = {
    .l_type = F_WRLCK, .l_start = 0, .l_len = 1};
constexpr struct flock kLock = {.l_type = F_WRLCK, .l_start = 2, .l_len = 1};
constexpr struct flock kUnlock = {.l_type = F_UNLCK, .l_start = 2, .l_len = 1};

} // namespace

SharedFile &SharedFile::create() {
  SharedFile file;
  file.descriptor = memfd_create("hloc-gpusim-nccl", MFD_CLOEXEC);
  requireSystem(file.descriptor >= 0 &&
                    fcntl(file.descriptor, F_SETLK, &kSignOfLife) == 0,
                "create");
  file.address = {getpid(), file.descriptor, getStatus(file.descriptor).st_ino};
  return getFiles()[file.address] = file;
}

SharedFile &SharedFile::open(FileAddress address) {
  auto [entry, isNew] = getFiles().try_emplace(address);
  SharedFile &file = entry->second;
  if (!isNew)
    return file;
  file.address = address;
  std::string path =
      concat("/proc/", address.process, "/fd/", address.descriptor);
  struct stat status{};
  if (stat(path.c_str(), &status) == 0 && status.st_ino == address.inode)
    file.descriptor = ::open(path.c_str(), O_RDWR | O_CLOEXEC);
  return file;
}

bool SharedFile::isCreatorAlive() const {
  struct flock probe = kSignOfLife;
  return descriptor >= 0 &&
         (address.process == getpid() ||
          (fcntl(descriptor, F_GETLK, &probe) == 0 && probe.l_type != F_UNLCK));
}

uint64_t SharedFile::getSize() const { return getStatus(descriptor).st_size; }

void SharedFile::lock() const {
  if (descriptor >= 0)
    requireSystem(TEMP_FAILURE_RETRY(fcntl(descriptor, F_SETLKW, &kLock)) == 0,
                  "lock");
}

void SharedFile::unlock() const { fcntl(descriptor, F_SETLK, &kUnlock); }

void SharedFile::readBytes(uint64_t offset, std::span<std::byte> bytes) const {
  while (descriptor >= 0 && !bytes.empty()) {
    ssize_t done = pread(descriptor, bytes.data(), bytes.size(), offset);
    if (!requireSystem(done >= 0, "read") || done == 0)
      return;
    offset += done;
    bytes = bytes.subspan(done);
  }
}

void SharedFile::writeBytes(uint64_t offset,
                            std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    ssize_t done = pwrite(descriptor, bytes.data(), bytes.size(), offset);
    if (!requireSystem(done > 0, "write"))
      return;
    offset += done;
    bytes = bytes.subspan(done);
  }
}

} // namespace hloc::gpusim
