#include "runtime/cuda/Graphs.h"

#include <algorithm>

namespace hloc::runtime {

constexpr size_t kMaxLists = 64;

Graphs::Graphs(CudaDevice &device, const hloc_abi_program &program,
               GraphSteps &steps)
    : source{device, device.getGraphApi(), program, steps} {
  for (int64_t i = 0; i < program.num_buffers; ++i)
    if (program.buffers[i].kind == HLOC_BUFFER_INPUT ||
        program.buffers[i].kind == HLOC_BUFFER_OUTPUT)
      source.ports.push_back(i);
}

Status Graphs::submit(Commands commands, void *const *buffers) {
  CudaDevice &device = source.device;
  source.table = buffers;
  if (!source.api || commands.size() <= 1 || device.isCapturedByCaller())
    return queueOneByOne(commands);
  auto list = std::ranges::find_if(lists, [&](const List &known) {
    return std::ranges::equal(known.commands, commands);
  });
  if (list == lists.end()) {
    remember(commands);
  } else if (CUgraphExec graph =
                 list->graph ? list->graph->prepare() : nullptr) {
    if (source.steps.peers)
      HLOC_TRY(source.steps.peers->join());
    ++device.getLog().numGraphLaunches;
    if (list->graph->hasLoops)
      device.noteLoop();
    return device.check(source.api->cuGraphLaunch(graph, device.getStream()),
                        "launch the model's graph");
  } else {
    list->graph = nullptr;
  }
  return queueOneByOne(commands);
}

void Graphs::remember(Commands commands) {
  if (lists.size() == kMaxLists)
    return;
  List list = {{commands.begin(), commands.end()}};
  if (std::ranges::all_of(commands, [&](Command command) {
        return command.kind != Command::Call ||
               source.steps.isCapturable(command.index);
      }))
    list.graph = std::make_unique<Graph>(source, list.commands);
  lists.push_back(std::move(list));
}

Status Graphs::queueStep(Command step) {
  void *const *table = source.table;
  if (step.kind == Command::Launch)
    return source.steps.launch(step.index, table);
  if (step.kind == Command::Call)
    return source.steps.callLibrary(step.index, table);
  if (step.kind != Command::Copy)
    return source.steps.peers->run(source.program.library_calls[step.index],
                                   table);
  return source.device.copy(table[step.other], table[step.index],
                            source.program.buffers[step.index].size,
                            Direction::WithinDevice);
}

Result<uint32_t> Graphs::read(int64_t buffer) {
  uint32_t value = 0;
  HLOC_TRY(source.device.copy(&value, source.table[buffer],
                              source.program.buffers[buffer].size,
                              Direction::ToHost));
  HLOC_TRY(source.device.synchronize());
  return value;
}

Status Graphs::queueOneByOne(Commands commands) {
  for (size_t i = 0; i < commands.size(); ++i) {
    const Command &command = commands[i];
    if (!isControlFlow(command)) {
      HLOC_TRY(queueStep(command));
      continue;
    }
    Commands held = commands.subspan(i + 1, command.other);
    i += command.other;
    if (command.kind == Command::Repeat) {
      for (int32_t trip = 0; trip < command.index; ++trip) {
        HLOC_TRY(source.device.poll());
        HLOC_TRY(queueOneByOne(held));
      }
      continue;
    }
    std::vector<Commands> bodies = getBodies(&command);
    bool isLoop = command.kind == Command::Loop;
    do {
      Result<uint32_t> value = read(command.index);
      HLOC_TRY(value);
      if (isLoop && *value == 0)
        break;
      if (isLoop)
        HLOC_TRY(source.device.poll());
      HLOC_TRY(
          queueOneByOne(bodies[std::min<size_t>(*value, bodies.size() - 1)]));
    } while (isLoop);
  }
  return {};
}

} // namespace hloc::runtime
