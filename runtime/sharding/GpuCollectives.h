// One GPU's collectives, through NCCL, on a stream of their own.

#ifndef HLOC_RUNTIME_SHARDING_GPUCOLLECTIVES_H
#define HLOC_RUNTIME_SHARDING_GPUCOLLECTIVES_H

#include "runtime/device/Device.h"
#include "runtime/sharding/Plan.h"

#include <functional>

namespace hloc::runtime {

class GpuCollectives {
public:
  /// What tells a GPU from the others of its machine.
  static Result<std::string> identify(Device &gpu);
  /// Loads NCCL, and waits for no other device. `first` is the group's first in
  /// this process, or null.
  static Result<std::unique_ptr<GpuCollectives>> open(Device &gpu,
                                                      GpuCollectives *first);
  /// After every graph that has one of its own inside.
  virtual ~GpuCollectives() = default;

  /// For one device to make and all to connect with.
  virtual Result<std::string> createId() = 0;
  /// All devices call it together. It gives up if `goesOn` fails.
  virtual Status connect(const std::string &id, int64_t device,
                         int64_t numDevices, const Plans &plans,
                         const std::function<Status()> &goesOn) = 0;

  /// As in Peers.
  virtual Status start(const Plan &plan, void *operand, void *result) = 0;
  virtual Status join() = 0;
  virtual void *getGraph(const Plan &plan) = 0;
  /// Waits for those that a failed run has left.
  virtual void drain() = 0;

  /// These two are for a thread that watches the device's.
  virtual Status checkHealth() = 0;
  /// Ends what waits for other devices, for good.
  virtual void abort() = 0;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_SHARDING_GPUCOLLECTIVES_H
