// What a session needs of a CPU or a GPU.

#ifndef HLOC_RUNTIME_DEVICE_DEVICE_H
#define HLOC_RUNTIME_DEVICE_DEVICE_H

#include "hloc/abi.h"
#include "runtime/device/Allocator.h"
#include "runtime/device/Peers.h"
#include "runtime/device/Policy.h"
#include "runtime/device/Stopper.h"
#include "runtime/model/DescriptorReader.h"

#include <span>

namespace hloc::runtime {

class ThreadPool;

/// A step of a run on one GPU. Control flow holds the commands that follow it.
struct Command {
  enum Kind : int32_t {
    Launch,
    Call,
    /// From the buffer `index` to the buffer `other`.
    Copy,
    /// The library call `index`, which runs beside the commands up to a Join.
    Collective,
    Join,
    /// Repeats the next `other` commands while the buffer `index` is true.
    Loop,
    /// The next `other` commands are branches, and the buffer `index` picks
    /// one.
    Switch,
    Branch,
    /// Does the next `other` commands `index` times.
    Repeat
  };

  bool operator==(const Command &) const = default;

  Kind kind;
  int32_t index = 0, other = 0;
};

/// The part of a program that one device does, made ready.
class Executable {
public:
  virtual ~Executable() = default;

  /// These prepare the step that the program numbers `index`.
  virtual Status addLaunch(int64_t index) { return {}; }
  virtual Status addCall(int64_t index, Allocator &allocator) = 0;
  /// What that call calls, and why.
  virtual std::string describeCall(int64_t index) const = 0;
  /// The bytes that libraries want in the scratch buffer at index `buffer`.
  virtual size_t getScratchSize(int64_t buffer) const { return 0; }

  /// These do a step, or queue it, given the program's table of buffers.
  virtual Status launch(int64_t index, void *const *buffers) = 0;
  virtual Status callLibrary(int64_t index, void *const *buffers) = 0;

  /// Of a GPU: queues the commands, as one graph if it has seen them before.
  virtual Status submit(std::span<const Command> commands,
                        void *const *buffers) {
    return {};
  }
  /// Whether a graph can hold that library call.
  virtual bool isCapturable(int64_t index) const { return false; }
  /// A number for what that call does at the present sizes.
  virtual int32_t getVariant(int64_t index) const { return 0; }

  /// The values of the program's size table in the present run.
  std::span<const int64_t> sizes;
  /// Null unless the program is sharded.
  Peers *peers = nullptr;
};

struct Weight {
  /// Where it is mapped, until a device has placed it.
  void **address;
  /// Not 0.
  size_t size;
};

enum class Direction { ToDevice, ToHost, WithinDevice };

/// A physical device, which is also the default allocator of its memory. Apart
/// from its name and chooseTarget, it is used only inside a DeviceScope.
class Device : public Allocator {
public:
  const std::string &getName() const { return name; }
  virtual bool isHost() const = 0;

  /// The best of several targets of the device's kind.
  virtual Result<const hloc_abi_target *>
  chooseTarget(std::span<const hloc_abi_target *const> targets) const = 0;
  /// Loads the code of the session's one target.
  virtual Status load(const hloc_abi_target &target) = 0;
  virtual std::unique_ptr<Executable>
  createExecutable(const hloc_abi_program &program) = 0;
  /// The host uses them where they are mapped.
  virtual Status placeWeights(std::span<const Weight> weights) { return {}; }
  /// The bytes that those take of the device's allocator. Thread-safe.
  virtual size_t getWeightsSize() const { return 0; }
  /// Lines for hloc_session_launch_log.
  virtual std::string describeLaunches() const { return {}; }
  /// Of the host, once it is loaded.
  virtual ThreadPool *getThreads() { return nullptr; }

  /// Whether the device's code can use an address that the caller gave.
  virtual bool canAddress(const void *address) const { return true; }

  /// Directs the following work to `stream` (null for the device's own), after
  /// all earlier work. Only the work of a run has a stopper.
  virtual Status beginWork(void *stream, Stopper *stopper) = 0;
  virtual Status copy(void *to, const void *from, size_t size,
                      Direction direction) = 0;
  /// Queues a copy from another device of the same kind, in order with the work
  /// of both.
  virtual Status copyFromPeer(void *to, Device &peer, const void *from,
                              size_t size) {
    return copy(to, from, size, Direction::WithinDevice);
  }
  /// For memory that kernels will read past an extent, only to discard what
  /// they find. A GPU's checkers object to that unless it was written. The host
  /// leaves it alone, so that pages which no run reaches take no memory.
  virtual Status clear(void *address, size_t size) { return {}; }
  /// Of a GPU: where the present work is queued.
  virtual void *getNativeStream() const { return nullptr; }
  /// Whether the work is going into a graph of the application's.
  virtual bool isCapturedByCaller() const { return false; }
  /// Waits for the queued loops that the stopper may end. If it does, this
  /// fails, and what was queued after them has run on unfinished values.
  virtual Status awaitLoops() { return {}; }
  virtual Status synchronize() { return {}; }
  virtual Status endWork(bool wait) { return {}; }

protected:
  explicit Device(std::string name) : name(std::move(name)) {}

private:
  friend class DeviceScope;
  virtual bool enter() { return true; }
  virtual void leave() {}

  std::string name;
};

/// Makes a device the thread's current one, and restores what was before. If
/// that fails, so does everything done with the device.
class DeviceScope {
public:
  explicit DeviceScope(Device &device)
      : device(device), entered(device.enter()) {}
  DeviceScope(const DeviceScope &) = delete;
  DeviceScope &operator=(const DeviceScope &) = delete;
  ~DeviceScope() {
    if (entered)
      device.leave();
  }

private:
  Device &device;
  bool entered;
};

inline std::unexpected<Error>
failUnknownCall(const hloc_abi_library_call &call) {
  return fail(HLOC_ERROR_RUNTIME_TOO_OLD,
              "'%s' is a library call that runtime " HLOC_VERSION_STRING
              " does not know; upgrade the runtime",
              call.name);
}

/// Fills the struct that abi_routines.h gives the call's routine, which is 0.
template <typename Parameters>
Status readParameters(const hloc_abi_library_call &call,
                      Parameters &parameters) {
  if (!copyRecord(&parameters, sizeof(parameters), call.parameters,
                  call.num_parameters * sizeof(int64_t)))
    return failUnknownCall(call);
  return {};
}

/// 0 threads means one for each processor that the caller may run on.
std::unique_ptr<Device> openCpu(unsigned numThreads);
Result<std::unique_ptr<Device>> openGpu(int ordinal, const Policy &policy);

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_DEVICE_DEVICE_H
