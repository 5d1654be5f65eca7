// One device of a group, as its programs reach the others.

#ifndef HLOC_RUNTIME_SHARDING_MEMBER_H
#define HLOC_RUNTIME_SHARDING_MEMBER_H

#include "runtime/sharding/GpuCollectives.h"
#include "runtime/sharding/HostCollectives.h"
#include "runtime/sharding/LocalModel.h"

namespace hloc::runtime {

/// Its session owns it.
class Member final : public Peers {
public:
  Member(std::shared_ptr<const LocalModel> model, int64_t device, bool isOnGpu);

  /// Once its session is made.
  void plan(Session &session);
  const Plans &getPlans() const { return plans; }
  /// For GPUs that NCCL does not connect: their collectives go through the
  /// host.
  void prepareHost();

  Status run(const hloc_abi_library_call &call, void *const *buffers) override;
  Status join() override { return gpu ? gpu->join() : Status(); }
  void *getGraph(const hloc_abi_library_call &call) override {
    return gpu->getGraph(plans.at(&call));
  }
  bool pins(const hloc_abi_program &program, int64_t buffer) const override;
  size_t getOffset(const hloc_abi_buffer &constant) const override;

  /// Null between the group's runs.
  Link *link = nullptr;
  /// Null unless NCCL connects the devices.
  std::unique_ptr<GpuCollectives> gpu;

private:
  std::shared_ptr<const LocalModel> model;
  bool isOnGpu;
  Device *device = nullptr;
  Plans plans;
  std::optional<HostCollectives> host;
  std::vector<std::byte> sent, received;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_SHARDING_MEMBER_H
