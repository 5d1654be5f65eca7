// Runs the lanes of a warp together. When a branch splits them, the path that
// is earliest in the code goes first, and paths merge when they meet.

#include "tools/gpusim/core/Machine.h"
#include "tools/gpusim/ptx/Lanes.h"

namespace hloc::gpusim {
namespace {

/// Far more than the blocks that take turns need to get to their next store.
constexpr uint64_t kMaxIdlePolls = 1 << 20;

Mask applyGuard(const Warp &warp, const Instruction &instruction, Mask lanes) {
  if (instruction.guard == SinkRow)
    return lanes;
  Mask set = gatherPredicate(warp, instruction.guard);
  return lanes & (instruction.guardInverted ? ~set : set);
}

void addPath(Warp &warp, Path path) {
  if (path.lanes)
    warp.paths.push_back(path);
}

void branchThroughTable(Warp &warp, const Instruction &instruction,
                        Mask lanes) {
  const auto &table = warp.launch->kernel.branchTables[instruction.target];
  forEachLane(lanes, [&](unsigned lane) {
    uint32_t index = warp.getRow(instruction.rows[0])[lane];
    if (index < table.size())
      addPath(warp, {table[index], 1U << lane});
    else
      warp.fail(instruction, lane, CUDA_ERROR_INVALID_PC,
                concat("index ", index, " is outside the branch table"));
  });
}

/// Whether every live lane that `lanes` name is among them.
bool hasConverged(const Warp &warp, const Instruction &instruction,
                  Mask lanes) {
  Mask named = 0;
  forEachLane(lanes, [&](unsigned lane) {
    Mask members = warp.getRow(instruction.target)[lane];
    named |= members;
    if (!(members >> lane & 1))
      warp.fail(
          instruction, lane, CUDA_ERROR_ILLEGAL_INSTRUCTION,
          concat("its mask ", Hex{members}, " leaves out the thread itself"));
  });
  return !(named & warp.live & ~lanes);
}

void countStatements(Warp &warp, Mask lanes, uint64_t count) {
  KernelCounts<uint64_t> &counts = warp.launch->counts;
  counts[Cost::WarpInstructions] += count;
  forEachLane(lanes, [&](unsigned lane) {
    counts.longestThread =
        std::max(counts.longestThread, warp.statements[lane] += count);
  });
}

/// Runs one path until it splits, waits, ends or reaches `stop`. Returns false
/// if it has polled.
bool runPath(Warp &warp, uint32_t position, Mask lanes, uint32_t stop) {
  const Launch &launch = *warp.launch;
  const Instruction *code = launch.kernel.code.data();
  Mask entered = lanes;
  uint64_t statements = 0;
  bool hasPolled = false;
  while (position < stop && !launch.failed) {
    const Instruction &instruction = code[position++];
    statements += instruction.beginsStatement;
    Mask taken = applyGuard(warp, instruction, lanes);
    if (!taken)
      continue;
    switch (instruction.flow) {
    case Flow::Next:
      instruction.run(warp, instruction, taken);
      continue;
    case Flow::Poll:
      if (++warp.launch->idlePolls > kMaxIdlePolls)
        warp.fail(instruction, std::countr_zero(taken),
                  CUDA_ERROR_LAUNCH_TIMEOUT,
                  "it waits for a store that no running thread makes; blocks "
                  "start in any order, so let them draw tickets");
      instruction.run(warp, instruction, taken);
      hasPolled = true;
      stop = position;
      continue;
    case Flow::Branch:
      if (taken == lanes && warp.paths.empty()) {
        position = instruction.target;
        continue;
      }
      addPath(warp, {instruction.target, taken});
      break;
    case Flow::Switch:
      branchThroughTable(warp, instruction, taken);
      break;
    case Flow::Exit:
      warp.live &= ~taken;
      for (Path &path : warp.paths)
        if (path.state == Path::Converging)
          path.state = Path::Ready;
      break;
    case Flow::Barrier:
      addPath(warp, {position - 1, taken, Path::AtBarrier});
      break;
    case Flow::Converge:
      if (hasConverged(warp, instruction, taken)) {
        instruction.run(warp, instruction, taken);
        continue;
      }
      // It is counted when the others have come.
      statements -= instruction.beginsStatement;
      addPath(warp, {position - 1, taken, Path::Converging});
      break;
    }
    lanes &= ~taken;
    break;
  }
  addPath(warp, {position, lanes});
  if (launch.countsTraffic)
    countStatements(warp, entered, statements);
  return !hasPolled;
}

} // namespace

bool runWarp(Warp &warp) {
  while (!warp.launch->failed) {
    uint32_t position = UINT32_MAX;
    for (const Path &path : warp.paths)
      if (path.state == Path::Ready)
        position = std::min(position, path.position);
    if (position == UINT32_MAX)
      break;
    Mask lanes = 0;
    uint32_t stop = UINT32_MAX;
    std::erase_if(warp.paths, [&](const Path &path) {
      if (path.position > position)
        stop = std::min(stop, path.position);
      if (path.position == position)
        lanes |= path.lanes;
      return path.position == position;
    });
    if (!runPath(warp, position, lanes, stop))
      return false;
  }
  for (const Path &path : warp.paths)
    if (path.state == Path::Converging)
      warp.fail(warp.launch->kernel.code[path.position],
                std::countr_zero(path.lanes), CUDA_ERROR_LAUNCH_FAILED,
                concat("its mask names absent lanes: only ", Hex{path.lanes},
                       " arrive, and the others wait elsewhere"));
  return true;
}

} // namespace hloc::gpusim
