// The other devices of a sharded model, as the programs of one reach them.

#ifndef HLOC_RUNTIME_DEVICE_PEERS_H
#define HLOC_RUNTIME_DEVICE_PEERS_H

#include "hloc/abi.h"
#include "runtime/base/Error.h"

#include <atomic>

namespace hloc::runtime {

inline bool isCollective(const hloc_abi_library_call &call) {
  return call.routine == HLOC_ROUTINE_COLLECTIVE ||
         call.routine == HLOC_ROUTINE_COLLECTIVE_WAIT;
}

/// Used inside a DeviceScope of that device.
class Peers {
public:
  virtual ~Peers() = default;

  /// Does a collective or a wait, or queues it.
  virtual Status run(const hloc_abi_library_call &call,
                     void *const *buffers) = 0;
  /// Makes the device's later work wait for the collectives that are queued.
  virtual Status join() = 0;
  /// A CUgraph that does a collective which has run before; null if there is
  /// none.
  virtual void *getGraph(const hloc_abi_library_call &call) = 0;
  /// Whether that buffer must be at the same address in every run.
  virtual bool pins(const hloc_abi_program &program, int64_t buffer) const = 0;
  /// Of the device's shard, within a constant.
  virtual size_t getOffset(const hloc_abi_buffer &constant) const = 0;

  int64_t number = 0;
  /// Whether collectives only queue work, so that a graph can hold them.
  bool isQueued = false;
  /// Grows with each that is queued, alike on devices that have queued the
  /// same.
  std::atomic<int64_t> numQueued = 0;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_DEVICE_PEERS_H
