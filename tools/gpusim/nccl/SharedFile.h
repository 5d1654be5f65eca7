// Files in memory, through which ranks meet whether or not they share a process
// or an hloc-gpusim. Others open one by way of /proc, so it has no name, and
// leaves nothing behind however its processes end.

#ifndef HLOC_TOOLS_GPUSIM_NCCL_SHAREDFILE_H
#define HLOC_TOOLS_GPUSIM_NCCL_SHAREDFILE_H

#include <compare>
#include <cstdint>
#include <span>

namespace hloc::gpusim {

struct FileAddress {
  auto operator<=>(const FileAddress &) const = default;

  int32_t process = 0;
  int32_t descriptor = -1;
  /// Tells the file from a later one with the same numbers.
  uint64_t inode = 0;
};

/// Stays open until the process ends. A failure of the system is a fault.
class SharedFile {
public:
  static SharedFile &create();
  /// If its creator had ended by the first call, the file is empty.
  static SharedFile &open(FileAddress address);

  FileAddress getAddress() const { return address; }
  bool isCreatorAlive() const;
  uint64_t getSize() const;

  /// Against other processes. Threads have the machine's lock.
  void lock() const;
  void unlock() const;

  /// Leaves alone what lies past the file's end.
  void readBytes(uint64_t offset, std::span<std::byte> bytes) const;
  void writeBytes(uint64_t offset, std::span<const std::byte> bytes) const;

  template <typename T>
  T read(uint64_t offset) const {
    T value{};
    readBytes(offset, std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }
  template <typename T>
  void write(uint64_t offset, const T &value) const {
    writeBytes(offset, std::as_bytes(std::span(&value, 1)));
  }

private:
  FileAddress address;
  int descriptor = -1;
};

} // namespace hloc::gpusim

#endif
