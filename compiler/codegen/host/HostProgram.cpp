// The host program runs a function's steps in order, with its loops and
// branches as native control flow. It queues GPU work, library calls and copies
// between devices by number.

#include "compiler/codegen/host/HostProgram.h"
#include "compiler/codegen/host/CpuSteps.h"
#include "hloc/abi.h"
#include "ir/Annotations.h"

#include "llvm/ADT/TypeSwitch.h"

namespace hloc {

namespace {
class HostEmitter {
public:
  HostEmitter(Program &program, llvm::Module &module)
      : program(program), host(program, module), b(host.b), cpu(program, host),
        scalar(host.allocate(8, 8)) {
    for (auto [number, fusion] : llvm::enumerate(program.fusions))
      numbers[fusion] = number;
    for (auto [number, call] : llvm::enumerate(program.libraryCalls))
      numbers[call] = number;
  }

  void emit() {
    emitBlock(program.function->front());
    b.CreateRet(b.getInt64(0));
    program.hostFunction = host.function;
  }

private:
  /// Constants, reshapes and returns are settled by buffer assignment.
  void emitBlock(Block &block) {
    for (Operation &op : block)
      llvm::TypeSwitch<Operation *>(&op)
          .Case([&](WhileOp loop) { emitWhile(loop); })
          .Case([&](CaseOp branches) { emitCase(branches); })
          .Case([&](FusionOp fusion) { emitKernel(fusion); })
          .Case([&](LibraryCallOp call) { emitLibraryCall(call); })
          .Case([&](CopyOp copy) { emitCopy(copy); })
          .Case([&](CheckOp check) { emitCheck(check); });
  }

  /// Whether `value` is in host memory, which is then ready for use.
  bool prepareHost(Value value) {
    if (getDevice(value) != "cpu")
      return false;
    if (program.target.isCuda())
      host.callChecked(offsetof(hloc_services, settle), {});
    return true;
  }

  void emitKernel(FusionOp fusion) {
    if (prepareHost(fusion.getResult(0)))
      cpu.emitCall(fusion, numbers[fusion]);
    else
      host.callChecked(offsetof(hloc_services, launch),
                       b.getInt64(numbers[fusion]));
  }

  void emitLibraryCall(LibraryCallOp call) {
    prepareHost(call.getResult(0));
    host.callChecked(offsetof(hloc_services, call_library),
                     b.getInt64(numbers[call]));
  }

  void emitCopy(CopyOp copy) {
    if (sizeOf(copy) == 0)
      return;
    if (getDevice(copy.getOperand()) == "cpu" && prepareHost(copy))
      cpu.emitCopy(copy);
    else
      host.callChecked(offsetof(hloc_services, copy),
                       {b.getInt64(getBuffer(copy.getOperand())),
                        b.getInt64(getBuffer(copy))});
  }

  /// The value of a scalar tensor, as an integer of `type`.
  llvm::Value *emitRead(Value value, llvm::Type *type) {
    if (prepareHost(value))
      return b.CreateLoad(type, cpu.getAddress(getBuffer(value)));
    host.callChecked(offsetof(hloc_services, read),
                     {b.getInt64(getBuffer(value)), scalar});
    return b.CreateLoad(type, scalar);
  }

  void emitCheck(CheckOp check) {
    host.emitIf(b.CreateIsNull(emitRead(check.getCondition(), b.getInt8Ty())),
                [&] {
                  host.callChecked(offsetof(hloc_services, refuse),
                                   b.CreateGlobalString(check.getMessage()));
                });
  }

  void emitWhile(WhileOp op) {
    llvm::BasicBlock *before = b.GetInsertBlock(), *header = host.createBlock();
    llvm::BasicBlock *body = host.createBlock(), *done = host.createBlock();
    b.CreateBr(header);
    b.SetInsertPoint(header);
    llvm::PHINode *trip = b.CreatePHI(b.getInt64Ty(), 2);
    trip->addIncoming(b.getInt64(0), before);

    // Counting here means that a GPU is never waited for.
    llvm::Value *continues = nullptr;
    if (auto count = op->getAttrOfType<IntegerAttr>(kTripCountAttr)) {
      continues = b.CreateICmpSLT(trip, b.getInt64(count.getInt()));
    } else {
      Block &condition = op.getCond().front();
      emitBlock(condition);
      continues = b.CreateIsNotNull(
          emitRead(condition.back().getOperand(0), b.getInt8Ty()));
    }
    b.CreateCondBr(continues, body, done);

    b.SetInsertPoint(body);
    emitBlock(op.getBody().front());
    trip->addIncoming(b.CreateAdd(trip, b.getInt64(1)), b.GetInsertBlock());
    b.CreateBr(header);
    b.SetInsertPoint(done);
  }

  void emitCase(CaseOp op) {
    llvm::BasicBlock *last = host.createBlock(), *done = host.createBlock();
    llvm::SwitchInst *dispatch =
        b.CreateSwitch(emitRead(op.getIndex(), b.getInt32Ty()), last);
    for (auto [index, branch] : llvm::enumerate(op.getBranches())) {
      llvm::BasicBlock *start = last;
      if (index + 1 < op.getNumRegions())
        dispatch->addCase(b.getInt32(index), start = host.createBlock());
      b.SetInsertPoint(start);
      emitBlock(branch.front());
      b.CreateBr(done);
    }
    b.SetInsertPoint(done);
  }

  Program &program;
  HostFunction host;
  LlvmBuilder &b;
  CpuSteps cpu;
  llvm::Value *scalar;
  DenseMap<Operation *, int64_t> numbers;
};
} // namespace

void emitHostProgram(Program &program, llvm::Module &module) {
  HostEmitter(program, module).emit();
}

} // namespace hloc
