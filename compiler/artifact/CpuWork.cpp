#include "compiler/artifact/CpuWork.h"
#include "compiler/codegen/cpu/CpuKernels.h"
#include "compiler/codegen/host/SideBySide.h"
#include "ir/hloc/Annotations.h"
#include "ir/hloc/ShardingOps.h"
#include "ir/target/Thresholds.h"
#include "support/SolverBlocks.h"

#include <map>

namespace hloc {

namespace {
/// What lies between two barriers. It is serial if it has one task.
struct Step {
  std::string name;
  int64_t tasks = 0;
  double work = 0, longestTask = 0;

  void add(StringRef part, int64_t count, double cost) {
    name += (name.empty() ? "" : " ") + part.str();
    tasks += count;
    work += cost;
    longestTask = std::max(longestTask, cost / double(count));
  }
  auto operator<=>(const Step &) const = default;
};
} // namespace

/// A loop whose trips only a run can tell counts as one, as does every branch.
static double countRuns(Operation *op) {
  double runs = 1;
  for (; op; op = op->getParentOp())
    if (auto loop = dyn_cast<WhileOp>(op))
      runs *= double(loop.getTripCount().value_or(1));
  return runs;
}

/// A matrix costs what our own solvers would. Gives the number of such steps.
static int64_t addLibraryCall(LibraryCallOp call, Step &step) {
  auto [batch, m, n] =
      std::tuple(call.getParameters()[1], call.getParameters()[2],
                 call.getParameters()[3]);
  Routine routine = call.getRoutine();
  double visits = double(std::min(m, n)) / 2;
  if (routine == Routine::Gtsv)
    visits = kExpensiveCost;
  if (llvm::is_contained(
          {Routine::Syevd, Routine::Gesvd, Routine::Geev, Routine::Gees},
          routine))
    visits *= 2 * kExpensiveCost;
  int64_t tasks = std::max<int64_t>(batch, 1), steps = 1;
  if (int width = chooseSolverBlock(batch, m, n);
      width != 0 &&
      llvm::is_contained({Routine::Getrf, Routine::Geqrf, Routine::Orgqr},
                         routine)) {
    // The longest task is twice the mean, or on average half the blocks are
    // left.
    int64_t blocks = llvm::divideCeilSigned(n, width);
    tasks = blocks / 2;
    steps = routine == Routine::Orgqr ? 1 : blocks;
  }
  step.add(stringifyRoutine(routine), tasks,
           double(batch * m * n) * visits / double(steps));
  return steps;
}

static void addCopy(CopyOp copy, Step &step) {
  int64_t bytes = getTensorBytes(copy);
  step.add("copy", bytes >= kMinSharedCopyBytes ? bytes / kCopyTaskBytes : 1,
           2 * kMemoryCost * double(sizeOf(copy)));
}

std::vector<llvm::json::Object> describeCpuSteps(const Program &program) {
  const llvm::Module &module = *program.hostFunction->getParent();
  SideBySide sideBySide(program, module);
  std::map<Step, double> runs;
  for (Launch launch : program.launches) {
    if (isOnGpu(launch))
      continue;
    Step step;
    for (Launch member : sideBySide.getKernelsAt(launch)) {
      const KernelInfo &kernel =
          program.kernels.getKernels()[program.kernels.getCall(member).kernel];
      step.add(kernel.name, countTasks(kernel, module), estimateCost(kernel));
    }
    runs[step] += countRuns(launch);
  }
  program.function.get().walk([&](Operation *op) {
    Step step;
    int64_t count = 1;
    if (auto call = dyn_cast<LibraryCallOp>(op);
        call && !isOnGpu(op) && !isCollective(op))
      count = addLibraryCall(call, step);
    else if (auto copy = dyn_cast<CopyOp>(op);
             copy && getDevice(copy) == "cpu" &&
             getDevice(copy.getOperand()) == "cpu")
      addCopy(copy, step);
    else
      return;
    runs[step] += countRuns(op) * double(count);
  });

  // JSON has no infinity, which nested loops could reach.
  auto round = [](double x) { return int64_t(std::min(x, 0x1p62)); };
  std::vector<llvm::json::Object> rows;
  for (const auto &[step, count] : runs)
    if (step.tasks != 0)
      rows.push_back(
          llvm::json::Object{{"name", step.name},
                             {"tasks", step.tasks},
                             {"work", round(step.work)},
                             {"longest_task", round(step.longestTask)},
                             {"runs", round(count)}});
  return rows;
}

} // namespace hloc
