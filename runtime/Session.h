// A model bound to a device: fills each program's table of buffers, and moves
// the caller's tensors to where the program can use them.

#ifndef HLOC_RUNTIME_SESSION_H
#define HLOC_RUNTIME_SESSION_H

#include "runtime/Binding.h"
#include "runtime/BufferChecker.h"
#include "runtime/Storage.h"

#include <mutex>
#include <optional>

namespace hloc::runtime {

/// Thread-safe: calls take turns.
class Session {
public:
  static Result<std::shared_ptr<Session>>
  create(std::shared_ptr<const Model> model,
         const hloc_session_options &options);

  Session(std::shared_ptr<const Model> model, Binding binding,
          const hloc_session_options &options);
  ~Session();

  const Device &getDevice() const { return *device; }
  const hloc_abi_target &getTarget() const { return target; }

  Status run(const hloc_run_options &options, Buffers inputs, Buffers outputs);
  Status wait();

  /// Memory for the application, which gives it back through release.
  Result<Allocation> allocate(size_t size);
  void release(Allocation &allocation);
  /// Copies after all queued work, and waits.
  Status copy(void *to, const void *from, size_t size, Direction direction);

private:
  /// An input or an output.
  struct Port {
    bool isUsed = false;
    /// Stands in for a caller's buffer that the program cannot use directly.
    void *staging = nullptr;
    /// What the program uses in this run.
    void *address = nullptr;
    /// The caller's last device address that proved to be one.
    const void *verified = nullptr;
  };

  struct Entry {
    const Signature *signature;
    std::span<const hloc_abi_buffer> buffers;
    BufferChecker checker;
    std::unique_ptr<Executable> executable;
    std::vector<void *> table;
    std::vector<Port> inputs;
    std::vector<Port> outputs;
    /// The indices of the buffers that are inputs and outputs.
    std::vector<size_t> portBuffers;
  };

  Allocator &getAllocator() { return allocator ? *allocator : *device; }

  Status initialize();
  Result<void *> placeConstants(int64_t offset, size_t size);
  Status placeBuffers(Entry &entry, std::byte *arena, std::byte *constants);
  Status placeScratch(Entry &entry);
  Status addStaging(std::vector<Port> &ports,
                    const std::vector<hloc_tensor_info> &tensors,
                    const char *role);

  Status choosePortAddresses(std::vector<Port> &ports,
                             const std::vector<hloc_tensor_info> &tensors,
                             Buffers buffers);
  Status queueRun(Entry &entry, Buffers inputs, Buffers outputs);

  std::shared_ptr<const Model> model;
  std::unique_ptr<Device> device;
  const hloc_abi_target &target;
  bool redzones;
  /// The application's, if it gave one.
  std::unique_ptr<Allocator> allocator;
  std::optional<Storage> storage;
  std::vector<Entry> entries;
  std::mutex mutex;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_SESSION_H
