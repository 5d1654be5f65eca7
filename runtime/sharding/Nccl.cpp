// NCCL wants all ranks to launch a captured call from the same capture. So
// where there are graphs, each collective is captured once, when it first runs,
// and goes as that graph ever after: alone, or inside the model's.

#include "runtime/cuda/CudaDevice.h"
#include "runtime/sharding/GpuCollectives.h"
#include "runtime/sharding/Waiting.h"

#include <atomic>
#include <deque>
#include <future>
#include <thread>

namespace hloc::runtime {

static ncclDataType_t getDataType(int64_t type) {
  return type == HLOC_F32   ? ncclFloat32
         : type == HLOC_F64 ? ncclFloat64
         : type == HLOC_I32 ? ncclInt32
                            : ncclInt64;
}

namespace {
/// An abort returns only when the graphs of all of the process's devices are
/// destroyed, so this part of each lasts as long as the last of them.
struct Ending {
  ~Ending() {
    if (aborter.joinable())
      aborter.join();
    if (release)
      release(gpu);
  }

  std::thread aborter;
  /// Held while NCCL is called.
  std::timed_mutex calling;
  /// Of the GPU's context.
  CUresult (*release)(CUdevice) = nullptr;
  CUdevice gpu = 0;
};

class Nccl final : public GpuCollectives {
public:
  Nccl(CudaDevice &gpu, const NcclApi &nccl, Nccl *first)
      : gpu(gpu), base(gpu), name(gpu.getName()), driver(gpu.getDriver()),
        nccl(nccl), endings(first ? first->endings
                                  : std::make_shared<std::deque<Ending>>()),
        ending(endings->emplace_back()) {
    if (gpu.getGraphApi())
      graphs = *gpu.getGraphApi();
  }

  /// The device may be gone, so it holds the context itself.
  ~Nccl() override {
    if (!context)
      return;
    driver.cuCtxPushCurrent(context);
    for (auto &[plan, capture] : captures) {
      if (capture.instance)
        graphs->cuGraphExecDestroy(capture.instance);
      if (capture.graph)
        graphs->cuGraphDestroy(capture.graph);
    }
    for (size_t i = communicators.size(); i-- != 0 && !isAborted;)
      nccl.ncclCommDestroy(communicators[i]);
    for (CUevent event : {forked, finished})
      if (event)
        driver.cuEventDestroy(event);
    if (stream)
      driver.cuStreamDestroy(stream);
    driver.cuCtxPopCurrent(&context);
  }

  Status prepare() {
    HLOC_TRY(check(driver.cuDevicePrimaryCtxRetain(&context, gpu.getHandle())));
    ending.release = driver.cuDevicePrimaryCtxRelease;
    ending.gpu = gpu.getHandle();
    DeviceScope scope(gpu);
    HLOC_TRY(check(driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING)));
    for (CUevent *event : {&forked, &finished})
      HLOC_TRY(check(driver.cuEventCreate(event, CU_EVENT_DISABLE_TIMING)));
    return {};
  }

  Result<std::string> createId() override {
    ncclUniqueId id;
    HLOC_TRY(check(nccl.ncclGetUniqueId(&id)));
    return std::string(id.internal, sizeof(id.internal));
  }

  Status connect(const std::string &text, int64_t number, int64_t numDevices,
                 const Plans &plans,
                 const std::function<Status()> &goesOn) override {
    device = number;
    ncclUniqueId id;
    text.copy(id.internal, sizeof(id.internal));
    // In the same order on every device.
    std::map<uint32_t, const Plan *> ordered;
    for (const auto &[call, plan] : plans)
      if (plan.collective.kind <= HLOC_COLLECTIVE_ALL_GATHER)
        ordered[plan.tag] = &plan;
    std::vector<std::pair<int, int>> splits;
    std::map<std::vector<int64_t>, size_t> known;
    for (auto [tag, plan] : ordered) {
      auto [group, isNew] = known.try_emplace(plan->collective.listGroups());
      bool isAll = std::ssize(plan->peers) == numDevices &&
                   std::ranges::is_sorted(plan->peers);
      if (isNew && !isAll) {
        splits.emplace_back(plan->peers[0], plan->own);
        group->second = splits.size();
      }
      groups[plan] = group->second;
    }

    // These calls wait for every device, and nothing can end them. So if one
    // never comes, their thread is left behind, with the context.
    std::packaged_task meet([=, driver = driver, nccl = nccl,
                             context = context]() mutable {
      std::vector<ncclComm_t> made(splits.size() + 1);
      driver.cuCtxPushCurrent(context);
      ncclResult_t result =
          nccl.ncclCommInitRank(made.data(), int(numDevices), id, int(number));
      for (size_t i = 0; i < splits.size() && result == ncclSuccess; ++i)
        result = nccl.ncclCommSplit(made[0], splits[i].first, splits[i].second,
                                    &made[i + 1], nullptr);
      driver.cuCtxPopCurrent(&context);
      return std::pair(result, made);
    });
    auto met = meet.get_future();
    std::thread thread(std::move(meet));
    while (met.wait_for(kPollPeriod) != std::future_status::ready)
      if (Status status = goesOn(); !status) {
        thread.detach();
        ending.release = nullptr;
        return status;
      }
    thread.join();
    auto [result, made] = met.get();
    HLOC_TRY(check(result));
    communicators = std::move(made);
    return {};
  }

  Status start(const Plan &plan, void *operand, void *result) override {
    HLOC_TRY(base.awaitLoops());
    std::lock_guard lock(ending.calling);
    if (isAborted)
      return fail(HLOC_ERROR_PEER_FAILED, "another device has failed");
    auto *from = static_cast<std::byte *>(operand),
         *to = static_cast<std::byte *>(result);
    Capture *capture = graphs ? &captures[&plan] : nullptr;
    if (capture && !capture->instance)
      HLOC_TRY(record(*capture, plan, from, to));
    HLOC_TRY(check(driver.cuEventRecord(forked, gpu.getStream())));
    HLOC_TRY(check(driver.cuStreamWaitEvent(stream, forked, 0)));
    isPending = true;
    HLOC_TRY(capture ? check(graphs->cuGraphLaunch(capture->instance, stream))
                     : queue(plan, from, to));
    return check(driver.cuEventRecord(finished, stream));
  }

  Status join() override {
    return std::exchange(isPending, false)
               ? check(driver.cuStreamWaitEvent(gpu.getStream(), finished, 0))
               : Status();
  }

  void *getGraph(const Plan &plan) override {
    auto found = captures.find(&plan);
    return found == captures.end() ? nullptr : found->second.graph;
  }

  void drain() override {
    DeviceScope scope(gpu);
    driver.cuStreamSynchronize(stream);
    isPending = false;
  }

  Status checkHealth() override {
    for (size_t i = 0; i < communicators.size() && !isAborted; ++i) {
      ncclResult_t state = ncclSuccess;
      HLOC_TRY(check(nccl.ncclCommGetAsyncError(communicators[i], &state)));
      HLOC_TRY(check(state));
    }
    return {};
  }

  void abort() override {
    if (isAborted.exchange(true))
      return;
    ending.aborter = std::thread([&calling = ending.calling, nccl = nccl,
                                  communicators = communicators] {
      // A call that takes longer is waiting for a peer, and only this ends it.
      std::unique_lock lock(calling, std::chrono::system_clock::now() +
                                         std::chrono::seconds(1));
      if (lock)
        lock.unlock();
      nccl.ncclGroupStart();
      for (ncclComm_t communicator : communicators)
        nccl.ncclCommAbort(communicator);
      nccl.ncclGroupEnd();
    });
  }

private:
  struct Capture {
    CUgraph graph = nullptr;
    CUgraphExec instance = nullptr;
  };

  Status check(ncclResult_t result) const {
    if (result == ncclSuccess)
      return {};
    return fail(HLOC_ERROR_DEVICE_FAILURE,
                "NCCL has failed on %s: %s; NCCL_DEBUG=WARN says more",
                name.c_str(), nccl.ncclGetErrorString(result));
  }
  Status check(CUresult result) const {
    const char *cause = "an unknown error";
    if (result == CUDA_SUCCESS)
      return {};
    driver.cuGetErrorName(result, &cause);
    return fail(HLOC_ERROR_DEVICE_FAILURE,
                "cannot queue a collective on %s: %s", name.c_str(), cause);
  }

  Status record(Capture &capture, const Plan &plan, std::byte *operand,
                std::byte *result) {
    HLOC_TRY(check(
        graphs->cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED)));
    Status queued = queue(plan, operand, result);
    Status ended = check(graphs->cuStreamEndCapture(stream, &capture.graph));
    HLOC_TRY(queued);
    HLOC_TRY(ended);
    return check(graphs->cuGraphInstantiateWithFlags(&capture.instance,
                                                     capture.graph, 0));
  }

  Status copy(std::byte *to, const std::byte *from, size_t size) {
    return check(driver.cuMemcpyDtoDAsync(reinterpret_cast<CUdeviceptr>(to),
                                          reinterpret_cast<CUdeviceptr>(from),
                                          size, stream));
  }

  /// Of an all-to-all or a permute.
  Status queueMessages(const Plan &plan, std::byte *operand,
                       std::byte *result) {
    bool isPermute = plan.collective.kind == HLOC_COLLECTIVE_PERMUTE;
    size_t piece = plan.resultBytes / (isPermute ? 1 : plan.peers.size());
    size_t step = isPermute ? 0 : piece;
    ncclComm_t all = communicators[0];
    for (size_t i = 0; i < plan.peers.size(); ++i) {
      int peer = int(plan.peers[i]);
      if (peer != device)
        HLOC_TRY(check(nccl.ncclSend(operand + i * step, piece, ncclUint8, peer,
                                     all, stream)));
      if (peer != device && !isPermute)
        HLOC_TRY(check(nccl.ncclRecv(result + i * step, piece, ncclUint8, peer,
                                     all, stream)));
    }
    if (!isPermute || plan.source == device)
      return copy(result + plan.own * step, operand + plan.own * step, piece);
    return plan.source < 0
               ? check(driver.cuMemsetD8Async(
                     reinterpret_cast<CUdeviceptr>(result), 0, piece, stream))
               : check(nccl.ncclRecv(result, piece, ncclUint8, int(plan.source),
                                     all, stream));
  }

  Status queue(const Plan &plan, std::byte *operand, std::byte *result) {
    int64_t kind = plan.collective.kind;
    ncclDataType_t type = getDataType(plan.collective.type);
    size_t count = plan.resultBytes /
                   hloc_element_type_size(int32_t(plan.collective.type));
    if (count == 0)
      return {};
    if (kind <= HLOC_COLLECTIVE_ALL_MAX)
      return check(nccl.ncclAllReduce(operand, result, count, type,
                                      kind == HLOC_COLLECTIVE_ALL_MAX ? ncclMax
                                                                      : ncclSum,
                                      communicators[groups[&plan]], stream));
    if (kind == HLOC_COLLECTIVE_SUM_SCATTER)
      return check(nccl.ncclReduceScatter(operand, result, count, type, ncclSum,
                                          communicators[groups[&plan]],
                                          stream));
    if (kind == HLOC_COLLECTIVE_ALL_GATHER)
      return check(nccl.ncclAllGather(operand, result, plan.operandBytes,
                                      ncclUint8, communicators[groups[&plan]],
                                      stream));
    HLOC_TRY(check(nccl.ncclGroupStart()));
    Status queued = queueMessages(plan, operand, result);
    Status ended = check(nccl.ncclGroupEnd());
    HLOC_TRY(queued);
    return ended;
  }

  CudaDevice &gpu;
  /// The same. Only its virtual functions can be reached from this library.
  Device &base;
  std::string name;
  DriverApi driver;
  NcclApi nccl;
  std::optional<GraphApi> graphs;
  std::shared_ptr<std::deque<Ending>> endings;
  Ending &ending;
  CUcontext context = nullptr;
  CUstream stream = nullptr;
  CUevent forked = nullptr, finished = nullptr;
  bool isPending = false;
  int64_t device = 0;
  /// The first is of all devices.
  std::vector<ncclComm_t> communicators;
  /// Indices into those.
  std::map<const Plan *, size_t> groups;
  std::map<const Plan *, Capture> captures;
  std::atomic<bool> isAborted = false;
};
} // namespace

Result<std::string> GpuCollectives::identify(Device &device) {
  auto &gpu = static_cast<CudaDevice &>(device);
  std::string place;
  for (auto part :
       {CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID,
        CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID}) {
    int number = 0;
    if (gpu.getDriver().cuDeviceGetAttribute(&number, part, gpu.getHandle()) !=
        CUDA_SUCCESS)
      return fail(HLOC_ERROR_DEVICE_FAILURE, "cannot query %s",
                  gpu.getName().c_str());
    place += format(":%d", number);
  }
  return place;
}

Result<std::unique_ptr<GpuCollectives>>
GpuCollectives::open(Device &device, GpuCollectives *first) {
  auto &gpu = static_cast<CudaDevice &>(device);
  Result<NcclApi> api = NcclApi::load(gpu.getSearch());
  HLOC_TRY(api);
  auto nccl = std::make_unique<Nccl>(gpu, *api, static_cast<Nccl *>(first));
  HLOC_TRY(nccl->prepare());
  return nccl;
}

} // namespace hloc::runtime
