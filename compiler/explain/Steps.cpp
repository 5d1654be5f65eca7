#include "compiler/explain/Steps.h"
#include "compiler/explain/GraphNodes.h"
#include "ir/Annotations.h"

namespace hloc {

using llvm::json::Object;

namespace {
/// In steps. Both ends are included.
struct Span {
  int64_t first = INT64_MAX, last = -1;

  void include(Span other) {
    first = std::min(first, other.first);
    last = std::max(last, other.last);
  }
};

class StepLister {
public:
  StepLister(const Program &program, ProgramSteps &result)
      : program(program), result(result) {}

  void addSteps(Block &block, int64_t loopDepth) {
    llvm::append_range(values, block.getArguments());
    for (Operation &op : block) {
      int64_t first = int64_t(result.steps.size());
      llvm::append_range(values, op.getResults());
      if (isa<FusionOp, LibraryCallOp, CopyOp>(op))
        addStep(&op, loopDepth);
      else if (isa<WhileOp, CaseOp>(op))
        for (Region &region : op.getRegions())
          addSteps(region.front(), loopDepth + isa<WhileOp>(op));
      int64_t last = int64_t(result.steps.size()) - 1;
      if (last >= 0 && !isa<ConstantOp, ReshapeOp>(op))
        spans[&op] = {std::min(first, last), last};
    }
  }

  void addBuffers() {
    std::vector<Span> lifetimes(program.buffers.size());
    std::vector<Operation *> makers(lifetimes.size());
    for (Value value : values) {
      int64_t buffer = getBuffer(value);
      lifetimes[buffer].include(spans.lookup(value.getDefiningOp()));
      for (Operation *user : value.getUsers())
        lifetimes[buffer].include(
            spans.lookup(value.getParentBlock()->findAncestorOpInBlock(*user)));
      if (!makers[buffer])
        makers[buffer] = value.getDefiningOp();
    }
    for (auto [buffer, lifetime, maker] :
         llvm::zip(program.buffers, lifetimes, makers))
      result.buffers.push_back(
          Object{{"kind", stringifyBufferKind(buffer.getKind())},
                 {"device", buffer.getDevice().getValue()},
                 {"name", maker ? toUtf8(describeOp(maker)) : ""},
                 {"offset", buffer.getPlace()},
                 {"size", buffer.getSize()},
                 {"first", std::min(lifetime.first, lifetime.last)},
                 {"last", lifetime.last}});
  }

private:
  void addStep(Operation *op, int64_t loopDepth) {
    int64_t number = int64_t(result.steps.size());
    Object step{{"name", toUtf8(describeOp(op))},
                {"location",
                 isa<CopyOp>(op) ? "" : toUtf8(getSourceLine(op->getLoc()))},
                {"device", getDevice(op->getResult(0))},
                {"loopDepth", loopDepth}};
    if (auto fusion = dyn_cast<FusionOp>(op)) {
      step["kind"] = "kernel";
      step["title"] =
          program.kernels.getKernels()[program.kernels.getCall(fusion).kernel]
              .name;
    } else if (auto call = dyn_cast<LibraryCallOp>(op)) {
      step["kind"] = "library call";
      step["title"] = stringifyRoutine(call.getRoutine());
    } else {
      step["kind"] = "copy";
      step["title"] = ("copy from " + getDevice(op->getOperand(0))).str();
    }
    result.steps.push_back(std::move(step));
    op->walk([&](Operation *inner) {
      if (getTag(inner) < 0 || isa<FusionOp, ConstantOp, ReturnOp>(inner))
        return;
      Shape &steps = result.byTag[getTag(inner)];
      if (steps.empty() || steps.back() != number)
        steps.push_back(number);
    });
  }

  const Program &program;
  ProgramSteps &result;
  std::vector<Value> values;
  DenseMap<Operation *, Span> spans;
};
} // namespace

ProgramSteps::ProgramSteps(const Program &program) {
  StepLister lister(program, *this);
  lister.addSteps(program.function.get().front(), 0);
  lister.addBuffers();
}

} // namespace hloc
