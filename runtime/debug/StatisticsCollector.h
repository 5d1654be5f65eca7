// Copies a probed tensor on the device that holds it, and measures the copy
// there. Readings gather in slots on each device and cross to the host
// together, so a GPU is not waited for at every tensor.

#ifndef HLOC_RUNTIME_DEBUG_STATISTICSCOLLECTOR_H
#define HLOC_RUNTIME_DEBUG_STATISTICSCOLLECTOR_H

#include "hloc/debug.h"
#include "runtime/execution/LoadedProgram.h"

namespace hloc::runtime {

class StatisticsCollector {
public:
  static constexpr size_t kNumSlots = 256;

  StatisticsCollector(SessionState &state, const hloc_abi_debug_target &target);

  Status prepare(const hloc_abi_debug_entry &entry);

  /// Where a GPU is in use, a copy that lasts until the next on that device.
  Result<Place> copy(Place tensor, size_t size);
  /// Queues a program, which leaves the readings of `count` elements in `slot`.
  Status measure(int64_t index, Place copy, int64_t count, size_t slot);
  /// Brings the slots that were filled to the host, and waits.
  Status fetch();

  /// These read a slot that was fetched. `count` is the tensor's elements, and
  /// `capacity` the most that its program takes.
  int64_t getNanCount(const BoundDevice &on, size_t slot) const;
  hloc_summary getSummary(const BoundDevice &on, size_t slot, int64_t count,
                          int64_t capacity) const;

private:
  /// A CPU's program stands still at a probe until the runtime is done.
  bool needsCopies() const { return !devices.getPrimary().device->isHost(); }

  /// Each is an output of its program, and so aligned as one.
  struct alignas(HLOC_ABI_GPU_IO_ALIGNMENT) Reading {
    double value;
  };
  struct DeviceBuffers {
    std::byte *copy = nullptr;
    Reading *readings = nullptr;
    std::vector<Reading> fetched;
    size_t numFilled = 0;
  };

  SessionState &state;
  const Devices &devices;
  std::span<const hloc_abi_program> programs;
  std::vector<std::unique_ptr<LoadedProgram>> loaded;
  /// For each physical device.
  std::vector<DeviceBuffers> deviceBuffers;
};

/// Of a tensor with no finite element to measure.
hloc_summary getEmptySummary();

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_DEBUG_STATISTICSCOLLECTOR_H
