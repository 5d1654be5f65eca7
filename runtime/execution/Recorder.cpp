#include "runtime/execution/Recorder.h"

namespace hloc::runtime {

/// A long loop is cut where its body begins again, so that its pieces are alike
/// and one graph serves them all.
constexpr size_t kMinLoopPiece = 512;

Status Recorder::add(BoundDevice &bound, Executable &executable,
                     Command command) {
  if (open.empty() &&
      (&bound != device || commands.size() >= HLOC_ABI_MAX_RECORDED_STEPS ||
       (commands.size() >= kMinLoopPiece && command == commands[0])))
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

Status Recorder::submit() {
  Status status =
      devices.on(*device, [&] { return receiver->submit(commands, table); });
  commands.clear();
  return status;
}

} // namespace hloc::runtime
