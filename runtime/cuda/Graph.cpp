#include "runtime/cuda/Graph.h"

#include "runtime/cuda/Deciders.h"

#include <algorithm>

namespace hloc::runtime {

/// Enough for a caller who takes turns among a few sets of buffers or sizes.
constexpr size_t kMaxInstances = 4;
/// Each trip of a conditional node costs about two launches. So a repeat of up
/// to the first many nodes is written out, and a longer one has a body of up to
/// the second many.
constexpr size_t kMaxWrittenOut = 2048, kWantedBodyNodes = 128;

/// Work that runs out of memory ends like any other that fails.
template <typename Work>
static bool succeeds(Work work) {
  return catchHeapFull([&] { return Result<bool>(work()); }).value_or(false);
}

static Commands getBody(const Command *from) {
  return {from + 1, size_t(from->other)};
}

std::vector<Commands> getBodies(const Command *control) {
  Commands rest = getBody(control);
  if (control->kind != Command::Switch)
    return {rest};
  std::vector<Commands> branches;
  for (; !rest.empty(); rest = rest.subspan(1 + branches.back().size()))
    branches.push_back(getBody(rest.data()));
  return branches;
}

namespace {
/// How the trips of a repeat are shared out.
struct Unrolling {
  /// `rounds` of a conditional node do `copies` each, and `rest` follow it.
  size_t rounds, copies, rest;
  size_t bodyNodes;
};
} // namespace

static Unrolling unroll(const Command *repeat) {
  Commands body = getBody(repeat);
  size_t nodes = 0, trips = repeat->index;
  for (size_t i = 0; i < body.size(); ++i, ++nodes) {
    if (body[i].kind != Command::Repeat)
      continue;
    Unrolling inner = unroll(&body[i]);
    nodes += (inner.copies + inner.rest) * inner.bodyNodes;
    i += body[i].other;
  }
  if (nodes == 0)
    return {};
  if (trips * nodes <= kMaxWrittenOut)
    return {0, 0, trips, nodes};
  size_t copies = std::max<size_t>(kWantedBodyNodes / nodes, 1);
  return {trips / copies, copies, trips % copies, nodes};
}

bool Graph::isDone(CUresult result) {
  if (result != CUDA_SUCCESS)
    failure = result;
  return result == CUDA_SUCCESS;
}

CUgraphExec Graph::prepare() {
  // Unless the driver says more, a library or the heap has failed.
  failure = CUDA_ERROR_UNKNOWN;
  bool isReady = succeeds([&] {
    // A library may choose other kernels for other addresses, which no update
    // can follow.
    return (graph && update()) || (build() && update());
  });
  calls.clear();
  if (isReady)
    return instances[0].graph.get();
  LaunchLog &log = source.device.getLog();
  ++log.numFailedCaptures;
  log.captureFailure = failure;
  return nullptr;
}

bool Graph::build() {
  instances.clear();
  movable.clear();
  addresses.clear();
  calls.clear();
  numConditionals = 0;
  CUgraph made = nullptr;
  if (!isDone(source.api->cuGraphCreate(&made, 0)))
    return false;
  graph = {made, source.api->cuGraphDestroy};
  hasMoved.resize(source.program.num_buffers);
  for (int64_t port : source.ports) {
    addresses.push_back(source.table[port]);
    hasMoved[port] = true;
  }
  sizes.assign(source.steps.sizes.begin(), source.steps.sizes.end());
  Chain chain = {made};
  if (!addAll(chain, commands))
    return false;
  source.device.getLog().numConditionalNodes += numConditionals;
  return true;
}

bool Graph::addAll(Chain &chain, Commands list) {
  for (size_t i = 0; i < list.size(); ++i) {
    const Command *command = &list[i];
    if (isControlFlow(*command)) {
      if (!(command->kind == Command::Repeat
                ? addRepeat(chain, command)
                : addConditional(chain, {command}, 1)))
        return false;
      i += command->other;
      continue;
    }
    if (command->kind >= Command::Collective) {
      if (!addCollective(chain, *command))
        return false;
      continue;
    }
    size_t parts = 1;
    if (command->kind == Command::Launch) {
      parts = source.steps.countKernels(command->index);
      hasLoops |= source.program.launches[command->index].is_stoppable != 0;
    }
    for (size_t part = 0; part < parts; ++part)
      if (!addNode(chain, {command, part}))
        return false;
  }
  return true;
}

bool Graph::addRepeat(Chain &chain, const Command *repeat) {
  Unrolling plan = unroll(repeat);
  bool isWhole =
      plan.rounds == 0 ||
      (chain.depth < kMaxRepeatDepth &&
       addConditional(chain, {repeat, chain.depth, 0, uint32_t(plan.rounds)},
                      plan.copies));
  for (size_t trip = 0; trip < plan.rest && isWhole; ++trip)
    isWhole = addAll(chain, getBody(repeat));
  return isWhole;
}

bool Graph::addConditional(Chain &chain, Node decider, size_t copies) {
  std::vector<Commands> bodies = getBodies(decider.command);
  bool isLoop = decider.command->kind != Command::Switch;
  CUcontext context = source.device.getContext();
  if (!loadDeciders() ||
      !isDone(source.api->cuGraphConditionalHandleCreate(
          &decider.condition, chain.graph, context, 0, 0)) ||
      !addNode(chain, decider))
    return false;
  CUgraphNodeParams parameters = {};
  parameters.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
  parameters.conditional = {.handle = decider.condition,
                            .type = isLoop ? CU_GRAPH_COND_TYPE_WHILE
                                           : CU_GRAPH_COND_TYPE_SWITCH,
                            .size = unsigned(bodies.size()),
                            .ctx = context};
  if (!append(chain, parameters))
    return false;
  ++numConditionals;
  hasLoops |= isLoop;
  size_t depth = chain.depth + (std::exchange(decider.trips, 0) != 0);
  for (size_t i = 0; i < bodies.size(); ++i) {
    Chain inner = {parameters.conditional.phGraph_out[i], depth};
    for (size_t copy = 0; copy < copies; ++copy)
      if (!addAll(inner, bodies[i]))
        return false;
    if (isLoop && !addNode(inner, decider))
      return false;
  }
  return true;
}

bool Graph::addNode(Chain &chain, Node node) {
  CUgraphNodeParams parameters = {};
  if (!describe(node, parameters) || !append(chain, parameters))
    return false;
  node.handle = chain.last;
  if (usesMovedBuffer(node) || getBlocksRow(node))
    movable.push_back(node);
  return true;
}

/// Or the wait for those before.
bool Graph::addCollective(Chain &chain, Command command) {
  bool joins = command.kind == Command::Join;
  CUgraphNodeParams parameters = {};
  parameters.type = joins ? CU_GRAPH_NODE_TYPE_EMPTY : CU_GRAPH_NODE_TYPE_GRAPH;
  if (!joins)
    parameters.graph.graph = static_cast<CUgraph>(source.steps.peers->getGraph(
        source.program.library_calls[command.index]));
  CUgraphNode before[] = {chain.last, std::exchange(chain.beside, nullptr)};
  size_t count = std::remove(before, std::end(before), nullptr) - before;
  return isDone(source.api->cuGraphAddNode(
      joins ? &chain.last : &chain.beside, chain.graph,
      count ? before : nullptr, nullptr, count, &parameters));
}

bool Graph::append(Chain &chain, CUgraphNodeParams &parameters) {
  CUgraphNode before = chain.last;
  return isDone(source.api->cuGraphAddNode(&chain.last, chain.graph,
                                           before ? &before : nullptr, nullptr,
                                           before != nullptr, &parameters));
}

bool Graph::loadDeciders() {
  const DriverApi &driver = source.device.getDriver();
  CUmodule module = nullptr;
  if (!source.deciders && isDone(driver.cuModuleLoadData(&module, kDeciders))) {
    source.deciders = {module, driver.cuModuleUnload};
    driver.cuModuleGetFunction(&source.decide, module, "decide");
    driver.cuModuleGetFunction(&source.countDown, module, "countDown");
  }
  return source.decide && source.countDown;
}

bool Graph::describe(const Node &node, CUgraphNodeParams &parameters) {
  const Command &command = *node.command;
  if (command.kind == Command::Call) {
    parameters.type = CU_GRAPH_NODE_TYPE_GRAPH;
    parameters.graph.graph = captureCall(command.index);
    return parameters.graph.graph != nullptr;
  }
  if (command.kind == Command::Copy) {
    parameters.type = CU_GRAPH_NODE_TYPE_MEMCPY;
    parameters.memcpy.copyCtx = source.device.getContext();
    CUDA_MEMCPY3D &copy = parameters.memcpy.copyParams;
    copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.srcDevice = reinterpret_cast<CUdeviceptr>(source.table[command.index]);
    copy.dstDevice = reinterpret_cast<CUdeviceptr>(source.table[command.other]);
    copy.WidthInBytes = source.program.buffers[command.index].size;
    copy.Height = copy.Depth = 1;
    return true;
  }
  parameters.type = CU_GRAPH_NODE_TYPE_KERNEL;
  if (command.kind == Command::Launch)
    parameters.kernel =
        source.steps.describeKernel(command.index, node.part, source.table);
  else
    describeDecider(node, parameters.kernel);
  return true;
}

void Graph::describeDecider(const Node &node,
                            CUDA_KERNEL_NODE_PARAMS_v3 &kernel) {
  const Command *control = node.command;
  bool counts = control->kind == Command::Repeat;
  arguments[0] = node.condition;
  arguments[1] =
      counts ? node.part
             : reinterpret_cast<uintptr_t>(source.table[control->index]);
  arguments[2] =
      control->kind == Command::Switch ? getBodies(control).size() : node.trips;
  arguments[3] = reinterpret_cast<uintptr_t>(source.device.getStopFlag());
  for (size_t i = 0; i < std::size(arguments); ++i)
    argumentPointers[i] = &arguments[i];
  kernel = {counts ? source.countDown : source.decide,
            1,
            1,
            1,
            1,
            1,
            1,
            0,
            argumentPointers};
}

CUgraph Graph::captureCall(int64_t index) {
  const GraphApi &api = *source.api;
  while (std::ssize(calls) <= index)
    calls.emplace_back(nullptr, api.cuGraphDestroy);
  if (calls[index])
    return calls[index].get();
  bool isWhole = source.device.onCaptureStream([&] {
    CUstream stream = source.device.getStream();
    // In this mode other threads may use CUDA as they like, and a library may
    // allocate: one in a branch that no run took has had no warm-up.
    if (!isDone(
            api.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED)))
      return false;
    bool isQueued = succeeds([&] {
      return source.steps.callLibrary(index, source.table).has_value();
    });
    CUgraph captured = nullptr;
    bool hasEnded = isDone(api.cuStreamEndCapture(stream, &captured));
    calls[index].reset(hasEnded ? captured : nullptr);
    return isQueued;
  });
  return isWhole ? calls[index].get() : nullptr;
}

bool Graph::usesMovedBuffer(const Node &node) const {
  auto hasAnyMoved = [&](const auto &step) {
    return std::ranges::any_of(
        std::span(step.buffers, step.num_buffers),
        [&](int64_t buffer) { return hasMoved[buffer]; });
  };
  auto [kind, index, other] = *node.command;
  switch (kind) {
  case Command::Launch:
    return hasAnyMoved(source.program.launches[index]);
  case Command::Call:
    return hasAnyMoved(source.program.library_calls[index]);
  case Command::Copy:
    return hasMoved[index] || hasMoved[other];
  default:
    return kind != Command::Repeat && hasMoved[index];
  }
}

int64_t Graph::getBlocksRow(const Node &node) const {
  return node.command->kind == Command::Launch
             ? source.program.launches[node.command->index].blocks_row
             : 0;
}

/// One that has the present addresses and sizes, else a new one, else the
/// oldest.
Graph::Instance *Graph::chooseInstance() {
  auto found = std::ranges::find_if(instances, [&](const Instance &instance) {
    return std::ranges::equal(
               instance.addresses, source.ports, {}, {},
               [&](int64_t port) { return source.table[port]; }) &&
           std::ranges::equal(instance.sizes, source.steps.sizes);
  });
  // The driver allows a graph with conditional nodes only one instance.
  if (found == instances.end() &&
      instances.size() < (numConditionals ? 1 : kMaxInstances)) {
    Instance &added = instances.emplace_back(addresses, sizes);
    CUgraphExec made = nullptr;
    if (!isDone(source.api->cuGraphInstantiateWithFlags(&made, graph.get(), 0)))
      return nullptr;
    added.graph = {made, source.api->cuGraphExecDestroy};
    found = instances.end();
  }
  found -= found == instances.end();
  std::rotate(instances.begin(), found, found + 1);
  return instances.data();
}

/// Launches that are under way keep their addresses.
bool Graph::update() {
  Instance *instance = chooseInstance();
  if (!instance)
    return false;
  std::span present = source.steps.sizes;
  bool isStale = !std::ranges::equal(instance->sizes, present);
  for (size_t i = 0; i < source.ports.size(); ++i) {
    void *address = source.table[source.ports[i]];
    bool isNew = std::exchange(instance->addresses[i], address) != address;
    hasMoved[source.ports[i]] = isNew;
    isStale |= isNew;
  }
  bool isWhole =
      !isStale || std::ranges::all_of(movable, [&](const Node &node) {
        int64_t row = getBlocksRow(node);
        if (!usesMovedBuffer(node) &&
            (!row || instance->sizes[row] == present[row]))
          return true;
        CUgraphNodeParams parameters = {};
        return describe(node, parameters) &&
               isDone(source.api->cuGraphExecNodeSetParams(
                   instance->graph.get(), node.handle, &parameters));
      });
  std::ranges::copy(present, instance->sizes.begin());
  return isWhole;
}

} // namespace hloc::runtime
