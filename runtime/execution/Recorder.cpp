#include "runtime/execution/Recorder.h"

#include <algorithm>

namespace hloc::runtime {

/// Bounds the memory and the time that one graph takes to build.
constexpr size_t kMaxCommands = 1 << 14;

Status Recorder::add(BoundDevice &bound, Executable &executable,
                     Command command) {
  if (open.empty() && (&bound != device || commands.size() >= kMaxCommands))
    HLOC_TRY(flush());
  device = &bound;
  receiver = &executable;
  if (command.kind >= Command::Loop)
    open.push_back(commands.size());
  commands.push_back(command);
  return {};
}

void Recorder::close() {
  commands[open.back()].other = int32_t(commands.size() - open.back() - 1);
  open.pop_back();
}

bool Recorder::isGpuDeciding() const {
  return std::ranges::any_of(open, [&](size_t place) {
    return commands[place].kind != Command::Repeat;
  });
}

Status Recorder::submit() {
  for (; !open.empty(); open.pop_back())
    commands.erase(commands.begin() + ptrdiff_t(open.back()));
  Status status =
      devices.on(*device, [&] { return receiver->submit(commands, table); });
  commands.clear();
  return status;
}

} // namespace hloc::runtime
