// One NVIDIA GPU, through its primary context.

#ifndef HLOC_RUNTIME_CUDA_CUDADEVICE_H
#define HLOC_RUNTIME_CUDA_CUDADEVICE_H

#include "runtime/cuda/Libraries.h"
#include "runtime/cuda/SharedWeights.h"
#include "runtime/cuda/Staging.h"
#include "runtime/cuda/TuningFile.h"
#include "runtime/device/Device.h"

#include <optional>
#include <utility>

namespace hloc::runtime {

/// Owns a CUDA handle, which a function from a table destroys.
template <typename Handle, typename Code>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Code (*)(Handle)>;

struct BlasLt {
  BlasLtApi api;
  Owned<cublasLtHandle_t, cublasStatus_t> handle;
};

struct Blas {
  BlasApi api;
  Owned<cublasHandle_t, cublasStatus_t> handle;
};

struct Solver {
  SolverApi api;
  Owned<cusolverDnHandle_t, cusolverStatus_t> handle;
  Owned<cusolverDnParams_t, cusolverStatus_t> params;
  /// Null functions if the library is too old.
  SolverBatchApi batches = {};
};

class AttentionPlan;

struct Dnn {
  DnnApi api;
  Owned<cudnnHandle_t, cudnnStatus_t> handle;
  /// One for each shape that the session has.
  std::vector<std::shared_ptr<AttentionPlan>> attentionPlans;
};

/// How a session's work has reached one GPU.
struct LaunchLog {
  const hloc_abi_gpu_image *image = nullptr;
  size_t numGraphLaunches = 0, numConditionalNodes = 0, numFailedCaptures = 0;
  /// Of the last capture that failed.
  CUresult captureFailure = CUDA_SUCCESS;
};

class CudaDevice final : public Device {
public:
  CudaDevice(const DriverApi &driver, int ordinal, Policy policy);
  ~CudaDevice() override;
  Status initialize();

  bool isHost() const override { return false; }
  Result<void *> allocate(size_t size) override;
  void release(void *address, size_t size) override;
  Result<const hloc_abi_target *>
  chooseTarget(std::span<const hloc_abi_target *const> targets) const override;
  Status load(const hloc_abi_target &target) override;
  std::unique_ptr<Executable>
  createExecutable(const hloc_abi_program &program) override;
  Status placeWeights(std::span<const Weight> used) override {
    return weights.place(used);
  }
  size_t getWeightsSize() const override { return weights.getSize(); }
  std::string describeLaunches() const override;
  bool canAddress(const void *address) const override;
  Status beginWork(void *callerStream, Stopper *runStopper) override;
  Status copy(void *to, const void *from, size_t size,
              Direction direction) override;
  Status copyFromPeer(void *to, Device &peer, const void *from,
                      size_t size) override;
  Status clear(void *address, size_t size) override;
  bool isCapturedByCaller() const override { return isCallersCapture; }
  Status awaitLoops() override;
  Status synchronize() override;
  Status endWork(bool wait) override;

  const DriverApi &getDriver() const { return driver; }
  const Policy &getPolicy() const { return policy; }
  LaunchLog &getLog() { return log; }
  TuningFile &getTuningFile() { return tuningFile; }
  /// Its product name and architecture, which tuned choices hold for.
  Result<std::string> describeHardware() const;
  CUmodule getModule() const { return module; }
  /// Where work goes at present.
  CUstream getStream() const { return stream; }
  void *getNativeStream() const override { return stream; }
  CUdevice getHandle() const { return device; }
  const LibrarySearch &getSearch() const { return search; }
  CUcontext getContext() const { return context; }

  /// What a kernel with loops takes as its parameter. They end early if what it
  /// points to is nonzero.
  uint32_t *&getStopFlag() { return stopFlag; }
  /// Such a kernel has been queued. Whatever might block behind it has to call
  /// awaitLoops first.
  void noteLoop() { hasLoops = stopper && stopper->awaitsLoops; }
  /// For the loops that the host steers.
  Status poll() { return stopper ? stopper->poll() : Status(); }

  /// Null if the session uses no graphs.
  const GraphApi *getGraphApi() const { return graphs ? &*graphs : nullptr; }
  /// Sends what `work` queues to a stream that nothing else uses.
  template <typename Work>
  bool onCaptureStream(Work work) {
    CUstream usual = std::exchange(stream, captureStream);
    bool result = work();
    stream = usual;
    return result;
  }

  /// Each loads its library on first use.
  Result<BlasLt *> getBlasLt();
  Result<Blas *> getBlas();
  Result<Solver *> getSolver();
  Result<FftApi *> getFft();
  Result<Dnn *> getDnn();

  /// `action` completes "cannot ..." and `subject` follows it, in quotes.
  Status check(CUresult result, const char *action,
               const char *subject = nullptr) const;
  Status check(cublasStatus_t result, const char *action,
               const char *subject = nullptr) const;
  Status check(cusolverStatus_t result, const char *action,
               const char *subject = nullptr) const;
  Status check(cufftResult result, const char *action,
               const char *subject = nullptr) const;
  Status check(cudnnStatus_t result, const char *action,
               const char *subject = nullptr) const;

private:
  bool enter() override;
  void leave() override;
  /// Makes later work here wait for what `other` has queued so far.
  Status follow(CudaDevice &other);
  std::unexpected<Error> report(hloc_status_code code, const char *action,
                                const char *subject,
                                const std::string &cause) const;

  DriverApi driver;
  int ordinal;
  Policy policy;
  TuningFile tuningFile;
  SharedWeights weights{*this, policy.allocator};
  LibrarySearch search;
  LaunchLog log;
  CUdevice device = 0;
  /// 90 for compute capability 9.0.
  int sm = 0;
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUstream ownStream = nullptr;
  CUstream captureStream = nullptr;
  CUstream stream = nullptr;
  bool isCallersCapture = false;
  /// Null if the present work cannot be stopped.
  Stopper *stopper = nullptr;
  /// In pinned memory.
  uint32_t *stopFlag = nullptr;
  bool hasLoops = false;
  Staging staging{driver};
  std::optional<GraphApi> graphs;
  /// Marks the end of work that nobody has waited for, if `isPending`. Unlike
  /// the caller's stream, it cannot have been destroyed since.
  CUevent workDone = nullptr;
  bool isPending = false;
  /// For another GPU to wait for.
  CUevent progress = nullptr;
  std::optional<BlasLt> blasLt;
  std::optional<Blas> blas;
  std::optional<Solver> solver;
  std::optional<FftApi> fft;
  std::optional<Dnn> dnn;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_CUDA_CUDADEVICE_H
