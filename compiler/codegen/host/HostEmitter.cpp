#include "compiler/codegen/host/HostEmitter.h"
#include "ir/Annotations.h"

#include "llvm/IR/Module.h"

namespace hloc {

namespace {
enum Parameter { kServices, kRun, kBuffers };
} // namespace

llvm::Function *createHostFunction(llvm::Module &module, const Twine &name,
                                   llvm::FunctionType *type,
                                   const CpuTarget &cpu) {
  auto *function = llvm::Function::Create(type, llvm::Function::InternalLinkage,
                                          name, module);
  function->addFnAttr("target-cpu", cpu.level);
  function->addFnAttr("tune-cpu", cpu.tuning);
  function->addFnAttr("probe-stack", "inline-asm");
  function->setDoesNotThrow();
  // So that profilers and debuggers can walk through it.
  function->setUWTableKind(llvm::UWTableKind::Async);
  return function;
}

HostEmitter::HostEmitter(Program &program, llvm::Module &module)
    : program(program), b(module.getContext()) {
  llvm::Type *pointer = b.getPtrTy();
  function = createHostFunction(
      module, "run_" + program.function->getName(),
      llvm::FunctionType::get(b.getInt64Ty(), {pointer, pointer, pointer},
                              false),
      program.target.cpu);
  b.SetInsertPoint(createBlock());
}

void HostEmitter::emit() {
  emitBlock(program.function->front());
  b.CreateRet(b.getInt64(0));
  program.hostFunction = function;
}

llvm::BasicBlock *HostEmitter::createBlock() {
  return llvm::BasicBlock::Create(b.getContext(), "", function);
}

llvm::Value *HostEmitter::allocate(int64_t bytes, int64_t alignment) {
  llvm::BasicBlock &entry = function->getEntryBlock();
  llvm::AllocaInst *memory =
      LlvmBuilder(&entry, entry.begin())
          .CreateAlloca(llvm::ArrayType::get(b.getInt8Ty(), bytes));
  memory->setAlignment(llvm::Align(alignment));
  return memory;
}

llvm::Value *HostEmitter::loadBufferAddress(int64_t buffer) {
  llvm::LoadInst *address = b.CreateLoad(
      b.getPtrTy(), b.CreateConstInBoundsGEP1_64(
                        b.getPtrTy(), function->getArg(kBuffers), buffer));
  address->setMetadata(llvm::LLVMContext::MD_invariant_load,
                       llvm::MDNode::get(b.getContext(), {}));
  return address;
}

llvm::Value *HostEmitter::callService(size_t offset, llvm::Type *result,
                                      ArrayRef<llvm::Value *> arguments) {
  SmallVector<llvm::Value *> all = {function->getArg(kRun)};
  llvm::append_range(all, arguments);
  auto types = llvm::map_to_vector(
      all, [](llvm::Value *value) { return value->getType(); });
  llvm::Value *service = b.CreateLoad(
      b.getPtrTy(), b.CreateConstInBoundsGEP1_64(
                        b.getInt8Ty(), function->getArg(kServices), offset));
  return b.CreateCall(llvm::FunctionType::get(result, types, false), service,
                      all);
}

void HostEmitter::callChecked(size_t offset,
                              ArrayRef<llvm::Value *> arguments) {
  llvm::Value *status = callService(offset, b.getInt64Ty(), arguments);
  llvm::BasicBlock *failed = createBlock(), *next = createBlock();
  b.CreateCondBr(b.CreateIsNotNull(status), failed, next);
  LlvmBuilder(failed).CreateRet(status);
  b.SetInsertPoint(next);
}

void HostEmitter::emitBlock(Block &block) {
  // Constants, reshapes and returns are settled by buffer assignment.
  for (Operation &op : block) {
    if (auto loop = dyn_cast<WhileOp>(op))
      emitWhile(loop);
    else if (auto branches = dyn_cast<CaseOp>(op))
      emitCase(branches);
    else if (isa<FusionOp, LibraryCallOp>(op) ||
             (isa<CopyOp>(op) && sizeOf(op.getResult(0)) != 0))
      emitStep(&op);
  }
}

void HostEmitter::emitWhile(WhileOp op) {
  llvm::BasicBlock *before = b.GetInsertBlock(), *header = createBlock();
  llvm::BasicBlock *body = createBlock(), *done = createBlock();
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

void HostEmitter::emitCase(CaseOp op) {
  llvm::BasicBlock *last = createBlock(), *done = createBlock();
  llvm::SwitchInst *dispatch =
      b.CreateSwitch(emitRead(op.getIndex(), b.getInt32Ty()), last);
  for (auto [index, branch] : llvm::enumerate(op.getBranches())) {
    llvm::BasicBlock *start = last;
    if (index + 1 < op.getNumRegions())
      dispatch->addCase(b.getInt32(index), start = createBlock());
    b.SetInsertPoint(start);
    emitBlock(branch.front());
    b.CreateBr(done);
  }
  b.SetInsertPoint(done);
}

} // namespace hloc
