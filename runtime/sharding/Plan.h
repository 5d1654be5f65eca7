// One device's part in each collective of a session.

#ifndef HLOC_RUNTIME_SHARDING_PLAN_H
#define HLOC_RUNTIME_SHARDING_PLAN_H

#include "hloc/abi.h"
#include "support/Collective.h"

#include <map>

namespace hloc::runtime {

struct Plan {
  Plan(const hloc_abi_program &program, const hloc_abi_library_call &call,
       int64_t device, int64_t numDevices, uint32_t tag)
      : collective(std::span(call.parameters, call.num_parameters)), tag(tag),
        operandBytes(program.buffers[call.buffers[0]].size),
        resultBytes(program.buffers[call.buffers[call.num_buffers - 1]].size) {
    if (collective.kind != HLOC_COLLECTIVE_PERMUTE) {
      peers = collective.listGroup(device);
      own = std::ranges::find(peers, device) - peers.begin();
      return;
    }
    source = collective.findSource(device);
    for (int64_t other = 0; other < numDevices; ++other)
      if (other != device && collective.findSource(other) == device)
        peers.push_back(other);
  }

  Collective collective;
  /// The same on every device, and not 0.
  uint32_t tag;
  size_t operandBytes, resultBytes;
  /// The group, or those that a permute sends to.
  std::vector<int64_t> peers;
  /// Its place in the group.
  size_t own = 0;
  /// Of a permute.
  int64_t source = -1;
};

using Plans = std::map<const hloc_abi_library_call *, Plan>;

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_SHARDING_PLAN_H
