// What the stand-ins for vendor libraries share. A routine checks its
// arguments when called, and computes when its stream gets to it.

#ifndef HLOC_TOOLS_GPUSIM_LIBRARIES_LIBRARY_H
#define HLOC_TOOLS_GPUSIM_LIBRARIES_LIBRARY_H

#include "tools/gpusim/core/Memory.h"
#include "tools/gpusim/core/Stream.h"

namespace hloc::gpusim {

/// All that the libraries' documentation asks of a workspace.
inline constexpr uint64_t kWorkspaceAlignment = 256;

/// Marks a thread while it is in one of NVIDIA's own libraries. The stand-ins
/// that such a library calls fail with no fault, and it does without them.
class RealLibraryCall {
public:
  RealLibraryCall() { ++getDepth(); }
  RealLibraryCall(const RealLibraryCall &) = delete;
  ~RealLibraryCall() { --getDepth(); }
  static int &getDepth();
};

/// Entry points of a library whose statuses are `Success` and `Failure`.
template <auto Success, auto Failure>
struct Library {
  using Status = decltype(Success);

  /// `body` returns nothing, or a status for outcomes that are no fault.
  template <typename Body>
  static Status call(const char *name, Body body) {
    if (RealLibraryCall::getDepth() != 0)
      return Failure;
    ApiCall scope(name);
    return hasFaulted() ? Failure : getStatusOf(body);
  }

  /// `body` takes the object behind `handle`. If that belongs to a context,
  /// the context must be current.
  template <typename T, typename Body>
  static Status callOn(const char *name, const void *handle, Body body) {
    return call(name, [&] {
      T *object = lookUp<T>(handle);
      if (object && object->context)
        if (Context *current = requireCurrentContext())
          requireOwner(*object, *current);
      return hasFaulted() ? Failure : getStatusOf(body, *object);
    });
  }

  template <typename T, typename Handle>
  static Status createHandle(const char *name, Handle *out) {
    return call(name, [&] {
      Context *context = requireCurrentContext();
      if (context && requireNoCaptureInProgress())
        giveHandle(out, createObject<T>(context));
    });
  }

  template <typename T>
  static Status destroy(const char *name, const void *handle) {
    return callOn<T>(name, handle, [](T &object) { object.alive = false; });
  }

private:
  template <typename Body, typename... Arguments>
  static Status getStatusOf(Body body, Arguments &...arguments) {
    Status status = Success;
    if constexpr (std::is_void_v<decltype(body(arguments...))>)
      body(arguments...);
    else
      status = body(arguments...);
    return hasFaulted() ? Failure : status;
  }
};

/// Queues the work of the current call, which counts in --stats when it runs.
template <typename Run>
void enqueueRoutine(Context &context, CUstream handle, Run run) {
  if (Stream *stream = lookUpStream(context, handle))
    enqueue(*stream, [run = std::move(run)] {
      countLibraryCall(Activity::getCurrent());
      run();
    });
}

/// The first `needed` bytes of a workspace said to hold `given`.
inline Region resolveWorkspace(const Context &context, const void *pointer,
                               uint64_t given, uint64_t needed) {
  if (!requireValue(given >= needed, "the workspace is too short: it has ",
                    given, " bytes, and ", needed, " are needed"))
    return {};
  return Region::resolveOperand(context, "the workspace", pointer, given,
                                kWorkspaceAlignment)
      .takeFront(needed);
}

inline Region resolveIntegers(const Context &context, std::string_view role,
                              const int *pointer, uint64_t count) {
  return Region::resolveOperand(context, role, pointer, count * sizeof(int),
                                sizeof(int));
}

/// For queued work.
inline void writeIntegers(const Region &region,
                          const std::vector<int> &values) {
  if (!hasFaulted() && region.begin(Access::Write))
    region.write(0, values.data(), values.size() * sizeof(int));
}

} // namespace hloc::gpusim

#endif
