// Makes a group: binds each of its devices, and connects them.

#include "runtime/sharding/Group.h"

#include "runtime/base/Text.h"
#include "runtime/cpu/Processors.h"
#include "runtime/execution/DeviceMap.h"

#include <cinttypes>
#include <climits>
#include <sched.h>
#include <set>
#include <unistd.h>

namespace hloc::runtime {

/// Their links take room for every pair.
constexpr int64_t kMaxLocalDevices = 1024;

static std::string getHostName() {
  char name[HOST_NAME_MAX + 1] = {};
  gethostname(name, HOST_NAME_MAX);
  return name;
}

static std::string getProcessors() {
  cpu_set_t set = {};
  sched_getaffinity(0, sizeof(set), &set);
  return {reinterpret_cast<char *>(&set), sizeof(set)};
}

/// As a session that is not sharded decides it.
static bool wantsGpus(const Model &model, const hloc_session_options &options) {
  if (options.device)
    return parseNumbered(options.device, "gpu:").has_value();
  return options.device_map ||
         std::ranges::count(model.getTargets(), HLOC_TARGET_CPU,
                            &hloc_abi_target::kind) == 0;
}

Result<std::unique_ptr<SessionGroup>>
Group::open(const GroupServices &services,
            const std::shared_ptr<const Model> &whole,
            const hloc_session_options &options) {
  if (std::strcmp(services.version, HLOC_VERSION_STRING) != 0)
    return fail(HLOC_ERROR_MISSING_LIBRARY,
                "libhloc_sharding is of release " HLOC_VERSION_STRING
                ", and the runtime of %s; install both again",
                services.version);
  auto model = LocalModel::make(whole);
  HLOC_TRY(model);
  auto group = std::make_unique<Group>(services, std::move(*model));
  Status status = catchHeapFull([&] { return group->prepare(options); });
  if (!status)
    group->giveUp(status.error());
  HLOC_TRY(status);
  return group;
}

/// Checks that they belong together. Sets the first rank's seed, and a share of
/// the machine's processors. Gives the rank's place among those on its machine.
Result<int64_t> Group::meetRanks(hloc_session_options &options) {
  if (ranks->getSize() != numDevices)
    return fail(HLOC_ERROR_INVALID_ARGUMENT,
                "the model is for %" PRId64 " device%s, but there %s %" PRId64
                " rank%s; start it with mpirun -n %" PRId64,
                numDevices, numDevices == 1 ? "" : "s",
                ranks->getSize() == 1 ? "is" : "are", ranks->getSize(),
                ranks->getSize() == 1 ? "" : "s", numDevices);
  int64_t fingerprint = model->whole->getArtifact().fingerprint;
  std::string host = getHostName(), processors = getProcessors();
  Packet own;
  own.put(fingerprint);
  own.put(options.seed);
  own.putText(host);
  own.putText(processors);
  auto all = ranks->share(std::move(own));
  HLOC_TRY(all);
  int64_t numEarlier = 0;
  unsigned numSharers = 0;
  for (int64_t rank = numDevices - 1; rank >= 0; --rank) {
    Packet &other = (*all)[rank];
    if (other.take<int64_t>() != fingerprint)
      return fail(
          HLOC_ERROR_BAD_ARTIFACT,
          "ranks %" PRId64 " and %" PRId64 " hold different artifacts; compile "
          "the model once, and give each that file",
          std::min(rank, ranks->getRank()), std::max(rank, ranks->getRank()));
    options.seed = other.take<uint64_t>();
    bool isNear = other.takeText() == host;
    numEarlier += isNear && rank < ranks->getRank();
    numSharers += isNear && other.takeText() == processors;
  }
  if (options.num_threads == 0)
    options.num_threads = std::max(countUsableProcessors() / numSharers, 1u);
  return numEarlier;
}

Status Group::prepare(hloc_session_options options) {
  if (options.device && options.device_map)
    return fail(HLOC_ERROR_INVALID_ARGUMENT,
                "give a device or a device map, not both");
  // Devices that compute the same must draw the same.
  std::optional<uint64_t> seed =
      Policy(model->whole->getArtifact(), options).seed;
  options.has_seed = true;
  options.seed = seed.value_or(0);
  if (!seed && getentropy(&options.seed, sizeof(options.seed)) != 0)
    return fail(HLOC_ERROR_INVALID_ARGUMENT,
                "the system gives no random seed; give the session one");
  peerTimeout = getPeerTimeout(options.peer_timeout_ns);
  print = options.print;
  printState = options.print_state;
  if (print) {
    options.print_state = this;
    options.print = [](void *state, int32_t stream, const char *text,
                       size_t size) {
      auto &group = *static_cast<Group *>(state);
      std::lock_guard lock(group.printMutex);
      group.print(group.printState, stream, text, size);
    };
  }

  std::vector<std::string> names(numDevices);
  std::vector<const char *> logical(numDevices);
  for (int64_t device = 0; device < numDevices; ++device)
    logical[device] = (names[device] = format("gpu:%" PRId64, device)).c_str();
  Result<std::vector<int>> gpus = mapGpus(logical, options.device_map);
  HLOC_TRY(gpus);
  int64_t first = 0, count = numDevices;
  if (options.distributed) {
    auto link = MpiLink::open(options);
    HLOC_TRY(link);
    ranks = std::move(*link);
    Result<int64_t> place = meetRanks(options);
    HLOC_TRY(place);
    std::tie(first, count) = std::pair(ranks->getRank(), 1);
    if (!options.device_map)
      (*gpus)[first] = int(*place);
  } else if (numDevices > kMaxLocalDevices) {
    return fail(HLOC_ERROR_UNSUPPORTED,
                "the model is for %" PRId64
                " devices, and one process can run %" PRId64
                "; start it with mpirun and --distributed",
                numDevices, kMaxLocalDevices);
  } else {
    unsigned all =
        options.num_threads ? options.num_threads : countUsableProcessors();
    options.num_threads = std::max(all / unsigned(numDevices), 1u);
    threads = std::make_unique<ThreadLinks>(numDevices);
  }

  bool isOnGpu = wantsGpus(*model->whole, options);
  for (int64_t device = first; device < first + count; ++device) {
    hloc_session_options own = options;
    std::string gpu = format("gpu:%d", (*gpus)[device]);
    own.device_map = nullptr;
    own.device = isOnGpu && !options.device ? gpu.c_str() : options.device;
    Status added = addLocal(device, own, isOnGpu);
    if (!added && added.error().getCode() == HLOC_ERROR_NO_SUCH_DEVICE &&
        !options.device)
      return fail(
          HLOC_ERROR_NO_SUCH_DEVICE,
          "%s; the model is sharded among %" PRId64 " devices, so bind those "
          "with --device-map, put all on one GPU with --device gpu:N, or "
          "compile it with --ignore-sharding",
          added.error().getMessage(), numDevices);
    HLOC_TRY(added);
  }
  for (const Signature &signature : model->whole->getSignatures()) {
    Signature &own = signatures.emplace_back(signature);
    if (!isRoot()) {
      own.outputs.clear();
      own.numOutputs = 0;
    }
    checkers.emplace_back(own);
  }
  return connect(isOnGpu);
}

Status Group::addLocal(int64_t device, const hloc_session_options &options,
                       bool isOnGpu) {
  auto member = std::make_shared<Member>(model, device, isOnGpu);
  auto session = services.createSession(model->local, options, member);
  HLOC_TRY(session);
  member->plan(**session);
  Local &local =
      locals.emplace_back(hloc_session{nullptr, *session}, member.get(), this);
  for (const Signature &signature : model->whole->getSignatures())
    local.tensors.emplace_back(signature, device);
  return {};
}

/// With NCCL, the caller's thread stays free to watch the others.
Status Group::startCrew() {
  crew = std::make_unique<Crew>(usesNccl ? 0 : 1, locals.size(),
                                services.borrowForkDelay);
  process = getpid();
  if (!crew->isWhole())
    return fail(HLOC_ERROR_OUT_OF_MEMORY,
                "cannot start a thread for each of %zu devices", locals.size());
  return {};
}

Status Group::connect(bool isOnGpu) {
  std::string target = locals[0].handle.session->getTarget().name;
  std::vector<Packet> own(locals.size());
  for (size_t i = 0; i < locals.size(); ++i) {
    Session &session = *locals[i].handle.session;
    Result<std::string> gpu =
        isOnGpu ? GpuCollectives::identify(*session.getPrimary().device) : "";
    HLOC_TRY(gpu);
    own[i].putText(session.getTarget().name);
    own[i].putText(getHostName() + *gpu);
  }
  auto all = share(std::move(own));
  HLOC_TRY(all);
  std::set<std::string> gpus;
  for (Packet &other : *all) {
    // What devices compute alike must have the same bits, or their loops could
    // part.
    if (std::string its = other.takeText(); its != target)
      return fail(
          HLOC_ERROR_NO_TARGET,
          "one device runs the code for %s, and another that for %s; compile "
          "the model for one target that all have",
          target.c_str(), its.c_str());
    gpus.insert(other.takeText());
  }
  // NCCL refuses two ranks on one GPU.
  usesNccl = isOnGpu && std::ssize(gpus) == numDevices &&
             !locals[0].member->getPlans().empty();
  HLOC_TRY(startCrew());
  if (usesNccl)
    return connectGpus();
  Link &link = ranks ? *ranks : threads->get(0);
  link.poll = [this] { return poll(); };
  for (Local &local : locals)
    local.member->prepareHost();
  return {};
}

Status Group::connectGpus() {
  for (Local &local : locals) {
    auto gpu = GpuCollectives::open(*local.handle.session->getPrimary().device,
                                    locals[0].member->gpu.get());
    HLOC_TRY(gpu);
    local.member->gpu = std::move(*gpu);
  }
  Result<std::string> id = isRoot() ? locals[0].member->gpu->createId() : "";
  HLOC_TRY(id);
  auto ids = share({Packet(*id)});
  HLOC_TRY(ids);
  auto goesOn = [this, deadline = Clock::now() + peerTimeout]() -> Status {
    if (hasFailed || Clock::now() > deadline)
      return fail(HLOC_ERROR_PEER_FAILED,
                  "NCCL has not connected the GPUs; NCCL_DEBUG=WARN says "
                  "more, and if it is only slow, raise --peer-timeout");
    return {};
  };
  HLOC_TRY(onEach([&](Local &local) {
    Member &member = *local.member;
    return member.gpu->connect(ids->front().bytes, member.number, numDevices,
                               member.getPlans(), goesOn);
  }));
  for (Local &local : locals)
    local.member->isQueued = true;
  return {};
}

} // namespace hloc::runtime

/// What the shared runtime looks for.
extern "C" HLOC_API hloc::runtime::OpenGroup *const hloc_group_opener =
    hloc::runtime::Group::open;
