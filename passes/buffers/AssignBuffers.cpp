// Numbers the buffers of a function. Tied values get one buffer, and a kernel's
// result takes over an operand that dies there. Runs after copy insertion.

#include "ir/base/ElementTypes.h"
#include "ir/hloc/Annotations.h"
#include "ir/hloc/ShardingOps.h"
#include "ir/stablehlo/Constants.h"
#include "passes/buffers/Aliasing.h"
#include "passes/buffers/Timeline.h"
#include "passes/common/Passes.h"

#include "llvm/ADT/EquivalenceClasses.h"

namespace hloc {
#define GEN_PASS_DEF_ASSIGNBUFFERSPASS
#include "passes/Passes.h.inc"

namespace {
struct Buffer {
  BufferKind kind = BufferKind::Temporary;
  int64_t place = 0, size = 0;
  Lifetime lifetime;
  StringRef device;
};

class Assigner {
public:
  explicit Assigner(func::FuncOp function)
      : function(function), timeline(function.front()) {}

  void run() {
    for (Operation *op : timeline.ops)
      tie(op);
    for (auto [donated, returned] :
         llvm::zip(listSlotArguments(function.front()),
                   function.front().back().getOperands()))
      if (donated)
        classes.unionSets(donated, returned);
    describeBuffers();
    for (Operation *op : timeline.ops)
      if (isa<FusionOp>(op))
        takeOverOperands(op);
    record();
  }

private:
  void tie(Operation *op) {
    if (auto reshape = dyn_cast<ReshapeOp>(op))
      classes.unionSets(reshape.getOperand(), reshape);
    for (OpResult result : op->getResults()) {
      unsigned slot = result.getResultNumber();
      if (OpOperand *overwritten = getOverwrittenOperand(result))
        classes.unionSets(overwritten->get(), result);
      if (auto loop = dyn_cast<WhileOp>(op)) {
        classes.unionSets(result, loop.getCond().getArgument(slot));
        classes.unionSets(result, loop.getBody().getArgument(slot));
        classes.unionSets(result,
                          loop.getBody().front().back().getOperand(slot));
      } else if (isa<CaseOp>(op)) {
        for (Region &branch : op->getRegions())
          classes.unionSets(result, branch.front().back().getOperand(slot));
      }
    }
  }

  Buffer &getBufferOf(Value value) {
    return buffers[classes.getOrInsertLeaderValue(value)];
  }

  void describeBuffers() {
    for (Value value : timeline.values) {
      Buffer &buffer = getBufferOf(value);
      buffer.device = getDevice(value);
      buffer.lifetime.include(timeline.getLifetime(value));
      if (isa<ScratchType>(value.getType()))
        buffer.kind = BufferKind::Scratch;
      else
        buffer.size = getTensorBytes(value);
      if (getConstant(value))
        buffer.kind = BufferKind::Constant;
    }
    for (auto [place, input] : llvm::enumerate(function.getArguments())) {
      bool isFromRuntime = function.getArgAttr(place, kSeedAttr) ||
                           function.getArgAttr(place, kSizesAttr) ||
                           function.getArgAttr(place, kDeviceNumberAttr);
      getBufferOf(input).kind = function.getArgAttr(place, kVariableAttr)
                                    ? BufferKind::Variable
                                : isFromRuntime ? BufferKind::Seed
                                                : BufferKind::Input;
      getBufferOf(input).place = place;
    }
    for (auto [place, output] :
         llvm::enumerate(function.front().back().getOperands())) {
      if (function.getResultAttr(place, kVariableAttr) ||
          function.getResultAttr(place, kStatusAttr) ||
          function.getResultAttr(place, kSizesAttr))
        continue;
      getBufferOf(output).kind = BufferKind::Output;
      getBufferOf(output).place = place;
    }
  }

  void takeOverOperands(Operation *fusion) {
    int64_t now = timeline.getTime(fusion).first;
    for (OpResult result : fusion->getResults()) {
      for (Value operand : fusion->getOperands()) {
        Buffer from = getBufferOf(operand), to = getBufferOf(result);
        bool isSafe =
            from.kind == BufferKind::Temporary && from.lifetime.last == now &&
            to.kind == BufferKind::Temporary && to.lifetime.first == now &&
            llvm::none_of(fusion->getResults(),
                          [&](Value other) {
                            return classes.isEquivalent(other, operand);
                          }) &&
            llvm::all_of(fusion->getOpOperands(), [&](OpOperand &read) {
              return !classes.isEquivalent(read.get(), operand) ||
                     canTakeOver(result, read);
            });
        if (!isSafe)
          continue;
        classes.unionSets(operand, result);
        from.lifetime.include(to.lifetime);
        getBufferOf(result) = from;
        break;
      }
    }
  }

  void record() {
    SetVector<Buffer *> table;
    DenseMap<Buffer *, int64_t> numbers;
    for (Value value : timeline.values)
      if (table.insert(&getBufferOf(value)))
        numbers[table.back()] = table.size() - 1;

    Builder builder(function);
    auto annotate = [&](Operation *op, ValueRange owned) {
      op->setAttr(kBuffersAttr,
                  builder.getDenseI64ArrayAttr(
                      llvm::map_to_vector(owned, [&](Value value) {
                        return numbers[&getBufferOf(value)];
                      })));
    };
    annotate(function, function.getArguments());
    for (Operation *op : timeline.ops)
      if (op->getNumResults() != 0)
        annotate(op, op->getResults());
    SmallVector<Attribute> rows;
    for (Buffer *buffer : table)
      rows.push_back(BufferAttr::get(
          builder.getContext(), buffer->kind, buffer->place, buffer->size,
          buffer->device.empty() ? nullptr
                                 : builder.getStringAttr(buffer->device)));
    function->setAttr(kBufferTableAttr, builder.getArrayAttr(rows));
  }

  func::FuncOp function;
  Timeline timeline;
  llvm::EquivalenceClasses<Value> classes;
  /// By the leader of each class. No key is added once record() runs.
  DenseMap<Value, Buffer> buffers;
};

struct AssignBuffers : impl::AssignBuffersPassBase<AssignBuffers> {
  void runOnOperation() override { Assigner(getOperation()).run(); }
};
} // namespace
} // namespace hloc
