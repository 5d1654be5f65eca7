// Numbers the buffers of a function and places them in memory.
//
// Tied values get one buffer, and a kernel's result takes over an operand that
// dies there. Temporaries are slices of one arena, and those that are never
// live together share bytes. Runs after copy insertion.

#include "hloc/abi.h"
#include "ir/Annotations.h"
#include "ir/Constants.h"
#include "ir/ElementTypes.h"
#include "passes/Passes.h"
#include "passes/buffers/Aliasing.h"

#include "llvm/ADT/EquivalenceClasses.h"

namespace hloc {
#define GEN_PASS_DEF_ASSIGNBUFFERSPASS
#include "passes/Passes.h.inc"

namespace {
/// Times count ops in program order. Both ends are included.
struct Lifetime {
  int64_t first = INT64_MAX, last = -1;

  void include(Lifetime other) {
    first = std::min(first, other.first);
    last = std::max(last, other.last);
  }
  bool overlaps(Lifetime other) const {
    return first <= other.last && other.first <= last;
  }
};

struct Buffer {
  BufferKind kind = BufferKind::Temporary;
  int64_t place = 0, size = 0;
  Lifetime lifetime;
  StringRef device;
};

class Assigner {
public:
  explicit Assigner(func::FuncOp function) : function(function) {}

  void run() {
    number(function.front());
    for (Operation *op : ops)
      tie(op);
    for (OpOperand &returned : function.front().back().getOpOperands())
      if (Value donated =
              getSlotArgument(function.front(), returned.getOperandNumber()))
        classes.unionSets(donated, returned.get());
    describeBuffers();
    for (Operation *op : ops)
      if (isa<FusionOp>(op))
        takeOverOperands(op);
    record();
  }

private:
  void number(Block &block) {
    llvm::append_range(values, block.getArguments());
    for (Operation &op : block) {
      int64_t first = clock++;
      ops.push_back(&op);
      llvm::append_range(values, op.getResults());
      if (isa<WhileOp, CaseOp>(op))
        for (Region &region : op.getRegions())
          number(region.front());
      times[&op] = {first, clock - 1};
    }
  }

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
    for (Value value : values) {
      Buffer &buffer = getBufferOf(value);
      buffer.device = getDevice(value);
      Block *home = value.getParentBlock();
      if (Operation *op = value.getDefiningOp())
        buffer.lifetime.include(times[op]);
      // A use inside a loop lasts until the loop ends.
      for (Operation *user : value.getUsers())
        buffer.lifetime.include(times[home->findAncestorOpInBlock(*user)]);
      if (isa<ScratchType>(value.getType()))
        buffer.kind = BufferKind::Scratch;
      else
        buffer.size = getTensorBytes(value);
      if (getConstant(value))
        buffer.kind = BufferKind::Constant;
    }
    for (auto [place, input] : llvm::enumerate(function.getArguments())) {
      bool isVariable = bool(function.getArgAttr(place, kVariableAttr));
      getBufferOf(input).kind =
          isVariable ? BufferKind::Variable : BufferKind::Input;
      getBufferOf(input).place = place;
    }
    for (auto [place, output] :
         llvm::enumerate(function.front().back().getOperands())) {
      if (function.getResultAttr(place, kVariableAttr) ||
          function.getResultAttr(place, kStatusAttr))
        continue;
      getBufferOf(output).kind = BufferKind::Output;
      getBufferOf(output).place = place;
    }
  }

  void takeOverOperands(Operation *fusion) {
    int64_t now = times[fusion].first;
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

  /// Largest first, each at the lowest offset that is free for its lifetime.
  static void pack(SmallVector<Buffer *> pending,
                   function_ref<int64_t(const Buffer &)> getExtent) {
    llvm::stable_sort(pending,
                      [](Buffer *a, Buffer *b) { return a->size > b->size; });
    std::vector<Buffer *> byOffset;
    for (Buffer *buffer : pending) {
      int64_t offset = 0;
      for (Buffer *other : byOffset) {
        if (other->place >= offset + getExtent(*buffer))
          break;
        if (other->device == buffer->device &&
            other->lifetime.overlaps(buffer->lifetime))
          offset = std::max(offset, other->place + getExtent(*other));
      }
      buffer->place = offset;
      byOffset.insert(llvm::upper_bound(byOffset, buffer,
                                        [](Buffer *a, Buffer *b) {
                                          return a->place < b->place;
                                        }),
                      buffer);
    }
  }

  void place(ArrayRef<Buffer *> table) {
    auto ofKind = [&](BufferKind kind) {
      return llvm::filter_to_vector<6>(
          table, [&](Buffer *buffer) { return buffer->kind == kind; });
    };
    auto getAligned = [&](const Buffer &buffer) -> int64_t {
      return llvm::alignTo(buffer.size, buffer.device.starts_with("gpu")
                                            ? HLOC_ABI_GPU_ALIGNMENT
                                            : HLOC_ABI_CPU_ALIGNMENT);
    };
    pack(ofKind(BufferKind::Temporary), getAligned);
    pack(ofKind(BufferKind::Scratch), [](const Buffer &) { return 1; });
    int64_t offset = 0;
    for (Buffer *constant : ofKind(BufferKind::Constant)) {
      constant->place = offset;
      offset += getAligned(*constant);
    }
  }

  void record() {
    SetVector<Buffer *> table;
    DenseMap<Buffer *, int64_t> numbers;
    for (Value value : values)
      if (table.insert(&getBufferOf(value)))
        numbers[table.back()] = table.size() - 1;
    place(table.getArrayRef());

    Builder builder(function);
    auto annotate = [&](Operation *op, ValueRange owned) {
      op->setAttr(kBuffersAttr,
                  builder.getDenseI64ArrayAttr(
                      llvm::map_to_vector(owned, [&](Value value) {
                        return numbers[&getBufferOf(value)];
                      })));
    };
    annotate(function, function.getArguments());
    for (Operation *op : ops)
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
  int64_t clock = 0;
  std::vector<Operation *> ops;
  std::vector<Value> values;
  DenseMap<Operation *, Lifetime> times;
  llvm::EquivalenceClasses<Value> classes;
  /// By the leader of each class. No key is added once record() runs.
  DenseMap<Value, Buffer> buffers;
};

struct AssignBuffers : impl::AssignBuffersPassBase<AssignBuffers> {
  void runOnOperation() override { Assigner(getOperation()).run(); }
};
} // namespace
} // namespace hloc
