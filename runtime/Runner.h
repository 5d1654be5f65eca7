// Runs one program, and does what it asks of the runtime.

#ifndef HLOC_RUNTIME_RUNNER_H
#define HLOC_RUNTIME_RUNNER_H

#include "runtime/Devices.h"

struct hloc_abi_run {};

namespace hloc::runtime {

class Runner : public hloc_abi_run {
public:
  Runner(const Devices &devices, const hloc_abi_program &program,
         bool isGuarded);
  Runner(const Runner &) = delete;
  ~Runner();

  /// Finds each kernel and plans each library call.
  Status prepare();
  /// A line for each library call.
  std::string describeCalls() const;
  size_t getScratchSize(int64_t buffer) const;
  /// `buffers` holds the address of each.
  Status run(void *const *buffers);

private:
  template <auto Service, typename... Arguments>
  static int64_t serve(hloc_abi_run *run, Arguments... arguments);
  static void parallelFor(hloc_abi_run *run, hloc_abi_task_fn task,
                          void *const *arguments, int64_t count);

  Status launch(int64_t index);
  Status finishKernel(int64_t index);
  Status callLibrary(int64_t index);
  Status copy(int64_t from, int64_t to);
  Status read(int64_t buffer, void *to);
  Status settle() { return devices.settle(); }
  Status refuse(const char *message);

  Place getPlace(int64_t buffer) const;
  Status checkGuards(const char *kind, const char *name,
                     std::span<const int64_t> touched);

  const Devices &devices;
  const hloc_abi_program &program;
  bool isGuarded;
  hloc_services services;
  ThreadPool *threads = nullptr;
  /// For each physical device.
  std::vector<std::unique_ptr<Executable>> executables;
  void *const *table = nullptr;
  Status status;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_RUNNER_H
