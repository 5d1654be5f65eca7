// The simulated machine of one process: its settings, faults, handles and
// contexts. Everything here is guarded by the lock that an ApiCall holds.

#ifndef HLOC_TOOLS_GPUSIM_CORE_MACHINE_H
#define HLOC_TOOLS_GPUSIM_CORE_MACHINE_H

#include "tools/gpusim/core/ControlBlock.h"
#include "tools/gpusim/core/Text.h"

#include <cuda.h>

#include <memory>
#include <set>
#include <string_view>
#include <vector>

namespace hloc::gpusim {

struct Context;
struct Stream;

/// Null unless the process runs under hloc-gpusim.
ControlBlock *getControlBlock();
const Settings &getSettings();
void countLibraryCall(std::string_view name);
/// `key` has all but the name.
void countLaunch(std::string_view name, CounterKey key,
                 const KernelCounts<uint64_t> &counts);
inline void count(HostCall call) {
  ++getControlBlock()->hostCalls[static_cast<size_t>(call)];
}

/// The next number of the sequence that --seed selects.
uint64_t nextRandom();

constexpr uint64_t mixBits(uint64_t bits) {
  bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 29) * 0xd6e8feb86659fd93;
  return bits ^ bits >> 32;
}

/// Names what the machine is doing, as the start of any fault's message.
class Activity {
public:
  explicit Activity(std::string_view name);
  Activity(const Activity &) = delete;
  ~Activity();
  static std::string_view getCurrent();

private:
  std::string_view outer;
};

/// Held for the length of every call into a stand-in.
class ApiCall {
public:
  explicit ApiCall(std::string_view name);
  ApiCall(const ApiCall &) = delete;
  ~ApiCall();
};

/// Sleeps within an ApiCall, and lets other threads have the machine meanwhile.
/// The sleep grows with `round`, the number of earlier ones in the same wait.
void letOthersRun(unsigned round);

/// Prints the first fault of the process. Every later call fails with `code`.
void reportFault(CUresult code, const std::string &message);
/// As reportFault, for what a real driver gets over: only this call fails.
void reportPassingFault(CUresult code, const std::string &message);
/// CUDA_SUCCESS until there has been a fault.
CUresult getFault();
/// Of the latest fault that was printed.
const std::string &getFaultMessage();
inline bool hasFaulted() { return getFault() != CUDA_SUCCESS; }

/// Reports a fault unless `condition` holds, and returns `condition`.
template <typename... Parts>
bool require(bool condition, CUresult code, const Parts &...message) {
  if (!condition)
    reportFault(code, concat(message...));
  return condition;
}

template <typename... Parts>
bool requireValue(bool condition, const Parts &...message) {
  return require(condition, CUDA_ERROR_INVALID_VALUE, message...);
}

/// Stores a result through a pointer that the caller gave.
template <typename T, typename Value>
void giveResult(T *out, Value value) {
  if (requireValue(out != nullptr, "the pointer for the result is null"))
    *out = static_cast<T>(value);
}

/// Whatever a handle points to. Objects outlive their destruction, so that a
/// stale handle is recognised rather than mistaken for a newer one.
struct Object {
  virtual ~Object() = default;
  std::string_view kind;
  /// Null for objects that belong to no context.
  Context *context = nullptr;
  bool alive = true;
};

void adoptObject(std::unique_ptr<Object> object);
Object *findObject(const void *handle, std::string_view kind);

template <typename T>
T &createObject(Context *context) {
  auto object = std::make_unique<T>();
  T &result = *object;
  result.kind = T::kKind;
  result.context = context;
  adoptObject(std::move(object));
  return result;
}

template <typename Handle>
void giveHandle(Handle *out, Object &object) {
  giveResult(out, reinterpret_cast<Handle>(&object));
}

/// The live object behind `handle`, or null after a fault.
template <typename T>
T *lookUp(const void *handle) {
  return static_cast<T *>(findObject(handle, T::kKind));
}

bool requireOwner(const Object &object, const Context &context);

/// As lookUp, for an object that must belong to `context`.
template <typename T>
T *lookUpIn(const Context &context, const void *handle) {
  T *object = lookUp<T>(handle);
  return object && requireOwner(*object, context) ? object : nullptr;
}

template <typename T>
void destroyObject(const void *handle) {
  if (T *object = lookUp<T>(handle))
    object->alive = false;
}

struct Context : Object {
  static constexpr std::string_view kKind = "context";
  /// After CUDA_VISIBLE_DEVICES has renumbered the GPUs.
  int ordinal = 0;
  int physicalGpu = 0;
  int retainCount = 0;
  Stream *legacyStream = nullptr;
  /// How many it has ever had.
  uint64_t numStreams = 0;
  /// Contexts whose memory this one may address.
  std::set<const Context *> peers;
};

/// The calling thread's contexts; the last is current.
std::vector<Context *> &getContextStack();
/// Null after a fault, if there is none.
Context *requireCurrentContext();

} // namespace hloc::gpusim

#endif
