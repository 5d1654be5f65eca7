// Collectives on host memory, over a link. Each element of a sum is added up by
// one device, in the order of the group, so every device, run and link gets the
// same bits.

#ifndef HLOC_RUNTIME_SHARDING_HOSTCOLLECTIVES_H
#define HLOC_RUNTIME_SHARDING_HOSTCOLLECTIVES_H

#include "runtime/sharding/Link.h"
#include "runtime/sharding/Plan.h"

namespace hloc::runtime {

class HostCollectives {
public:
  HostCollectives(const Plans &plans, int64_t device);

  Status run(Link &link, const Plan &plan, std::byte *operand,
             std::byte *result);

private:
  struct Part {
    std::byte *data;
    size_t size;
  };

  /// Sends `getSent(i)` to each other member i, and receives `getRoom(i)`.
  template <typename Sent, typename Room>
  Status exchange(Link &link, const Plan &plan, Sent getSent, Room getRoom);
  /// Combines the members' operands from offset `getStart(own)` to that of the
  /// next.
  template <typename Start>
  Status reduce(Link &link, const Plan &plan, std::byte *operand,
                Start getStart, std::byte *result);
  Status permute(Link &link, const Plan &plan, std::byte *operand,
                 std::byte *result);

  int64_t device;
  std::vector<Message> sends, receives;
  std::vector<std::byte> scratch;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_SHARDING_HOSTCOLLECTIVES_H
