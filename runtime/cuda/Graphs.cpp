#include "runtime/cuda/Graphs.h"

#include <algorithm>
#include <tuple>

namespace hloc::runtime {

constexpr size_t kMaxLists = 64;
/// Enough for a caller who takes turns among a few sets of buffers.
constexpr size_t kMaxInstances = 4;

/// Only a kernel can set a graph's condition: to a boolean if `branches` is 0,
/// and otherwise to an index, of which any that is out of range means the last.
constexpr char kDecider[] = R"(.version 7.0
.target sm_80
.address_size 64
.extern .func cudaGraphSetConditional(.param .b64 a, .param .b32 b);
.visible .entry decide(.param .b64 handle, .param .b64 source, .param .b32 branches) {
  .reg .pred isLoop;
  .reg .b32 value, count;
  .reg .b64 word;
  .param .b64 which;
  .param .b32 decision;
  ld.param.b64 word, [source];
  ld.param.b32 count, [branches];
  setp.eq.u32 isLoop, count, 0;
  @isLoop ld.global.u8 value, [word];
  @!isLoop ld.global.u32 value, [word];
  sub.u32 count, count, 1;
  min.u32 value, value, count;
  ld.param.b64 word, [handle];
  st.param.b64 [which], word;
  st.param.b32 [decision], value;
  call.uni cudaGraphSetConditional, (which, decision);
  ret;
})";

/// A capture that runs out of memory ends like any other that fails.
template <typename Work>
static bool succeeds(Work work) {
  return catchHeapFull([&] { return Result<bool>(work()); }).value_or(false);
}

static bool isControlFlow(Command command) {
  return command.kind >= Command::Loop;
}

/// What the control flow that `from` points at holds.
static Graphs::Commands getBody(const Command *from) {
  return {from + 1, size_t(from->other)};
}

static std::vector<Graphs::Commands> getBodies(const Command *control) {
  Graphs::Commands rest = getBody(control);
  if (control->kind == Command::Loop)
    return {rest};
  std::vector<Graphs::Commands> branches;
  for (; !rest.empty(); rest = rest.subspan(1 + branches.back().size()))
    branches.push_back(getBody(rest.data()));
  return branches;
}

Graphs::Graphs(CudaDevice &device, const hloc_abi_program &program,
               Executable &steps)
    : device(device), api(device.getGraphApi()), program(program),
      executable(steps) {
  for (int64_t i = 0; i < program.num_buffers; ++i)
    if (program.buffers[i].kind == HLOC_BUFFER_INPUT ||
        program.buffers[i].kind == HLOC_BUFFER_OUTPUT)
      ports.push_back(i);
}

Status Graphs::submit(Commands commands, void *const *buffers) {
  table = buffers;
  if (!api || commands.size() == 1 || device.isCapturedByCaller())
    return queueOneByOne(commands);
  for (List &list : lists) {
    if (!std::ranges::equal(list.commands, commands))
      continue;
    CUgraphExec graph = findGraph(list);
    device.getLog().numGraphLaunches += graph != nullptr;
    return graph ? device.check(api->cuGraphLaunch(graph, device.getStream()),
                                "launch the model's graph")
                 : queueOneByOne(commands);
  }
  auto isCapturable = [&](Command command) {
    return command.kind != Command::Call ||
           executable.isCapturable(command.index);
  };
  if (lists.size() < kMaxLists)
    lists.push_back({{commands.begin(), commands.end()},
                     std::ranges::all_of(commands, isCapturable),
                     std::ranges::any_of(commands, isControlFlow),
                     {}});
  return queueOneByOne(commands);
}

Status Graphs::queueStep(Command step) {
  if (step.kind == Command::Launch)
    return executable.launch(step.index, table);
  if (step.kind == Command::Call)
    return executable.callLibrary(step.index, table);
  return device.copy(table[step.other], table[step.index],
                     program.buffers[step.index].size, Direction::WithinDevice);
}

Result<uint32_t> Graphs::read(int64_t buffer) {
  uint32_t value = 0;
  HLOC_TRY(device.copy(&value, table[buffer], program.buffers[buffer].size,
                       Direction::ToHost));
  HLOC_TRY(device.synchronize());
  return value;
}

Status Graphs::queueOneByOne(Commands commands) {
  for (size_t i = 0; i < commands.size(); ++i) {
    const Command &command = commands[i];
    if (!isControlFlow(command)) {
      HLOC_TRY(queueStep(command));
      continue;
    }
    std::vector<Commands> bodies = getBodies(&command);
    bool isLoop = command.kind == Command::Loop;
    do {
      Result<uint32_t> value = read(command.index);
      HLOC_TRY(value);
      if (isLoop && *value == 0)
        break;
      HLOC_TRY(
          queueOneByOne(bodies[std::min<size_t>(*value, bodies.size() - 1)]));
    } while (isLoop);
    i += command.other;
  }
  return {};
}

CUgraphExec Graphs::findGraph(List &list) {
  if (!list.isCapturable)
    return nullptr;
  auto getAddress = [&](int64_t port) { return table[port]; };
  std::vector<Instance> &instances = list.instances;
  auto found = std::ranges::find_if(instances, [&](const Instance &instance) {
    return std::ranges::equal(instance.addresses, ports, {}, {}, getAddress);
  });
  if (found == instances.end()) {
    if (instances.size() < kMaxInstances)
      instances.push_back({.addresses = std::vector<void *>(ports.size())});
    found = instances.end() - 1;
    std::ranges::transform(ports, found->addresses.begin(), getAddress);
    // Unless the driver says more, a library or the heap has failed.
    failure = CUDA_ERROR_UNKNOWN;
    list.isCapturable = capture(list, *found);
    LaunchLog &log = device.getLog();
    if (!list.isCapturable) {
      ++log.numFailedCaptures;
      log.captureFailure = failure;
      return nullptr;
    }
    log.numConditionalNodes +=
        std::ranges::count_if(list.commands, [](Command command) {
          return command.kind == Command::Loop ||
                 command.kind == Command::Switch;
        });
  }
  for (; found != instances.begin(); --found)
    std::swap(*found, found[-1]);
  return found->graph.get();
}

bool Graphs::isDone(CUresult result) {
  if (result != CUDA_SUCCESS)
    failure = result;
  return result == CUDA_SUCCESS;
}

bool Graphs::capture(List &list, Instance &instance) {
  CUgraph made = nullptr;
  if ((list.hasControlFlow && !loadDecider()) ||
      !isDone(api->cuGraphCreate(&made, 0)))
    return false;
  Owned<CUgraph, CUresult> graph = {made, api->cuGraphDestroy};
  isGraphLost = false;
  auto fillAll = [&] { return fill(made, list.commands); };
  if (!device.onCaptureStream([&] { return succeeds(fillAll); })) {
    if (isGraphLost)
      std::ignore = graph.release();
    return false;
  }

  // New addresses cost less than a new graph. Launches under way keep the old.
  CUgraphExecUpdateResultInfo outcome;
  if (instance.graph && !list.hasControlFlow &&
      api->cuGraphExecUpdate(instance.graph.get(), made, &outcome) ==
          CUDA_SUCCESS)
    return true;
  CUgraphExec ready = nullptr;
  if (!isDone(api->cuGraphInstantiateWithFlags(&ready, made, 0)))
    return false;
  instance.graph = {ready, api->cuGraphExecDestroy};
  return true;
}

bool Graphs::loadDecider() {
  const DriverApi &driver = device.getDriver();
  CUmodule module = nullptr;
  if (!deciderModule && isDone(driver.cuModuleLoadData(&module, kDecider))) {
    deciderModule = {module, driver.cuModuleUnload};
    driver.cuModuleGetFunction(&decider, module, "decide");
  }
  return decider != nullptr;
}

bool Graphs::fill(CUgraph graph, Commands commands, const Command *loop,
                  CUgraphConditionalHandle loopHandle) {
  std::vector<CUgraphNode> last;
  while (true) {
    size_t count =
        std::ranges::find_if(commands, isControlFlow) - commands.begin();
    if (count == commands.size())
      return captureSteps(graph, last, commands, loop, loopHandle);

    const Command *control = &commands[count];
    std::vector<Commands> bodies = getBodies(control);
    bool isLoop = control->kind == Command::Loop;
    CUgraphNodeParams parameters = {};
    parameters.type = CU_GRAPH_NODE_TYPE_CONDITIONAL;
    CUDA_CONDITIONAL_NODE_PARAMS &conditional = parameters.conditional;
    conditional.type =
        isLoop ? CU_GRAPH_COND_TYPE_WHILE : CU_GRAPH_COND_TYPE_SWITCH;
    conditional.size = bodies.size();
    conditional.ctx = device.getContext();
    CUgraphNode node = nullptr;
    if (!isDone(api->cuGraphConditionalHandleCreate(&conditional.handle, graph,
                                                    conditional.ctx, 0, 0)) ||
        !captureSteps(graph, last, commands.first(count), control,
                      conditional.handle) ||
        !isDone(api->cuGraphAddNode(&node, graph, last.data(), nullptr,
                                    last.size(), &parameters)))
      return false;
    for (size_t i = 0; i < bodies.size(); ++i)
      if (!fill(conditional.phGraph_out[i], bodies[i],
                isLoop ? control : nullptr, conditional.handle))
        return false;
    last = {node};
    commands = commands.subspan(count + 1 + control->other);
  }
}

bool Graphs::captureSteps(CUgraph graph, std::vector<CUgraphNode> &last,
                          Commands steps, const Command *control,
                          CUgraphConditionalHandle handle) {
  if (steps.empty() && !control)
    return true;
  CUstream stream = device.getStream();
  // In this mode other threads may use CUDA as they like, and a library may
  // allocate: one in a branch that no run took has had no warm-up.
  if (!isDone(api->cuStreamBeginCaptureToGraph(stream, graph, last.data(),
                                               nullptr, last.size(),
                                               CU_STREAM_CAPTURE_MODE_RELAXED)))
    return false;
  bool isWhole = succeeds([&] {
    auto queue = [&](Command step) { return queueStep(step).has_value(); };
    return std::ranges::all_of(steps, queue) &&
           (!control || queueDecision(control, handle)) && findLastNodes(last);
  });
  isGraphLost = !isDone(api->cuStreamEndCapture(stream, &graph));
  return isWhole && !isGraphLost;
}

bool Graphs::queueDecision(const Command *control,
                           CUgraphConditionalHandle handle) {
  void *source = table[control->index];
  uint32_t branches =
      control->kind == Command::Loop ? 0 : getBodies(control).size();
  void *arguments[] = {&handle, static_cast<void *>(&source), &branches};
  return device.getDriver().cuLaunchKernel(decider, 1, 1, 1, 1, 1, 1, 0,
                                           device.getStream(), arguments,
                                           nullptr) == CUDA_SUCCESS;
}

bool Graphs::findLastNodes(std::vector<CUgraphNode> &last) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUgraphNode *nodes = nullptr;
  // Without room for these, the call fails after a library's special edge.
  const CUgraphEdgeData *edges = nullptr;
  size_t count = 0;
  if (!isDone(api->cuStreamGetCaptureInfo(device.getStream(), &status, nullptr,
                                          nullptr, &nodes, &edges, &count)))
    return false;
  last.assign(nodes, nodes + count);
  return true;
}

} // namespace hloc::runtime
