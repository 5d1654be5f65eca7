// Carries bytes in host memory between one device and the others.

#ifndef HLOC_RUNTIME_SHARDING_LINK_H
#define HLOC_RUNTIME_SHARDING_LINK_H

#include "runtime/base/Error.h"

#include <cstring>
#include <functional>
#include <span>
#include <vector>

namespace hloc::runtime {

struct Message {
  int64_t peer;
  /// Only read, if it is sent.
  void *data;
  size_t size;
};
using Messages = std::span<const Message>;

class Link {
public:
  virtual ~Link() = default;

  /// Returns when all have gone and come. Each list has one message at most for
  /// each other device, which names the same `tag`.
  virtual Status exchange(Messages sends, Messages receives, uint32_t tag) = 0;

  /// Called now and then while it waits. A failure ends the wait.
  std::function<Status()> poll = [] { return Status(); };
};

/// Writes values for another process of the same build, or reads them there.
class Packet {
public:
  Packet() = default;
  explicit Packet(std::string bytes) : bytes(std::move(bytes)) {}

  template <typename Plain>
  void put(const Plain &value) {
    bytes.append(reinterpret_cast<const char *>(&value), sizeof(value));
  }
  void putText(std::string_view text) {
    put(text.size());
    bytes += text;
  }

  bool hasMore() const { return place < bytes.size(); }
  template <typename Plain>
  Plain take() {
    Plain value;
    std::memcpy(&value, &bytes[std::exchange(place, place + sizeof(value))],
                sizeof(value));
    return value;
  }
  std::string takeText() {
    auto size = take<size_t>();
    return bytes.substr(std::exchange(place, place + size), size);
  }

  std::string bytes;

private:
  size_t place = 0;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_SHARDING_LINK_H
