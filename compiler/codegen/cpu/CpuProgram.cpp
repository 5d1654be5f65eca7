// On a CPU the host program calls its kernels directly, and goes to the runtime
// only to share a large one among threads.
//
// In a loop, tiny kernels are inlined and their buffers are on the stack. LLVM
// then keeps those in registers, so a scan over small tensors is one tight
// loop.

#include "compiler/codegen/cpu/CpuProgram.h"
#include "compiler/codegen/cpu/EmitMatmul.h"
#include "compiler/codegen/host/HostEmitter.h"
#include "hloc/abi.h"
#include "ir/Annotations.h"

#include "llvm/IR/Module.h"

namespace hloc {

constexpr int64_t kMaxStackBufferBytes = 512;
constexpr int64_t kMaxStackBytes = 32 << 10;
constexpr int64_t kPageBytes = 4096, kMinSharedCopyBytes = 128 << 10;
constexpr int64_t kMinStreamedBytes = 8 << 20;
constexpr double kMaxInlinedCost = 2048;
/// In LLVM instructions, for a whole program: inlining costs compile time.
constexpr int64_t kInliningBudget = 20000;

namespace {
struct CpuKernel {
  /// Takes its buffers and a range of tasks.
  llvm::Function *function;
  /// The same as an hloc_abi_task_fn, if it is shared among threads.
  llvm::Function *task = nullptr;
  int64_t numTasks = 0;
  bool isTiny = false;
};

class CpuEmitter : public HostEmitter {
public:
  CpuEmitter(Program &program, llvm::Module &module)
      : HostEmitter(program, module), module(module) {
    size_t mostArguments = 2;
    for (const KernelInfo &kernel : program.kernels.getKernels()) {
      kernels.push_back(emitCpuKernel(kernel));
      mostArguments = std::max(mostArguments, kernel.alignments.size());
    }
    taskArguments = allocate(mostArguments * sizeof(void *), alignof(void *));
    chooseStackBuffers();
  }

private:
  llvm::Function *createKernelFunction(const Twine &name, size_t numPointers) {
    SmallVector<llvm::Type *> parameters(numPointers, b.getPtrTy());
    parameters.append(2, b.getInt64Ty());
    return createHostFunction(
        module, name, llvm::FunctionType::get(b.getVoidTy(), parameters, false),
        program.target.cpu);
  }

  /// A result far larger than the cache would only be read in to be
  /// overwritten.
  bool markStreamedOutputs(const KernelInfo &info,
                           MutableArrayRef<Memory> memories) const {
    FusionOp fusion = info.fusion;
    bool streams = false;
    for (size_t i = fusion.getNumOperands(); i < memories.size(); ++i) {
      int64_t bytes = memories[i].size * getElementBytes(memories[i].element);
      memories[i].isStreamed =
          llvm::is_contained({KernelKind::Loop, KernelKind::Row},
                             fusion.getKind()) &&
          llvm::count(info.parameters, info.parameters[i]) == 1 &&
          bytes >= kMinStreamedBytes;
      streams |= memories[i].isStreamed;
    }
    return streams;
  }

  CpuKernel emitCpuKernel(const KernelInfo &info) {
    CpuKernel kernel = {
        createKernelFunction(info.name, info.alignments.size())};
    LoopNest nest(kernel.function);
    CpuMapping mapping(nest, program.target.cpu, kernel.function);
    SmallVector<Memory> memories = info.getMemories(kernel.function);
    bool streams = markStreamedOutputs(info, memories);
    KernelEmitter emitter(info.fusion, nest, mapping, memories);
    if (emitter.fusion.getKind() == KernelKind::Matmul)
      emitMatmulKernel(emitter, mapping);
    else
      emitKernel(emitter);
    if (streams)
      nest.b.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent);
    nest.finish();

    kernel.isTiny = emitter.work.cost <= kMaxInlinedCost;
    kernel.numTasks = mapping.getNumTasks();
    if (kernel.numTasks != 0)
      kernel.task = emitTask(kernel.function);
    return kernel;
  }

  llvm::Function *emitTask(llvm::Function *kernel) {
    llvm::Function *task = createKernelFunction(kernel->getName() + "_task", 1);
    LlvmBuilder inner(llvm::BasicBlock::Create(b.getContext(), "", task));
    SmallVector<llvm::Value *> arguments;
    for (size_t i = 0; i + 2 < kernel->arg_size(); ++i)
      arguments.push_back(inner.CreateLoad(
          b.getPtrTy(),
          inner.CreateConstGEP1_64(b.getPtrTy(), task->getArg(0), i)));
    arguments.append({task->getArg(1), task->getArg(2)});
    inner.CreateCall(kernel, arguments);
    inner.CreateRetVoid();
    return task;
  }

  void chooseStackBuffers() {
    int64_t room = kMaxStackBytes;
    for (FusionOp fusion : program.fusions) {
      if (!fusion->getParentOfType<WhileOp>())
        continue;
      for (int64_t number : program.kernels.getCall(fusion).buffers) {
        BufferAttr buffer = program.buffers[number];
        if (buffer.getKind() != BufferKind::Temporary ||
            buffer.getSize() > std::min(kMaxStackBufferBytes, room) ||
            stackBuffers.contains(number))
          continue;
        stackBuffers[number] =
            allocate(buffer.getSize(), HLOC_ABI_CPU_ALIGNMENT);
        room -= llvm::alignTo(buffer.getSize(), HLOC_ABI_CPU_ALIGNMENT);
      }
    }
  }

  llvm::Value *getAddress(int64_t buffer) {
    llvm::Value *onStack = stackBuffers.lookup(buffer);
    return onStack ? onStack : loadBufferAddress(buffer);
  }

  void emitShared(llvm::Function *task, ArrayRef<llvm::Value *> arguments,
                  int64_t count) {
    for (auto [i, argument] : llvm::enumerate(arguments))
      b.CreateStore(argument,
                    b.CreateConstGEP1_64(b.getPtrTy(), taskArguments, i));
    callService(offsetof(hloc_services, parallel_for), b.getVoidTy(),
                {task, taskArguments, b.getInt64(count)});
  }

  /// Each of its tasks is a page.
  llvm::Function *emitCopyTask() {
    llvm::Function *kernel = createKernelFunction("copy", 2);
    LlvmBuilder inner(llvm::BasicBlock::Create(b.getContext(), "", kernel));
    Lanes begin = Lanes(inner, kernel->getArg(2)) * kPageBytes;
    Lanes end = Lanes(inner, kernel->getArg(3)) * kPageBytes;
    llvm::Value *to = inner.CreatePtrAdd(kernel->getArg(0), begin);
    llvm::Value *from = inner.CreatePtrAdd(kernel->getArg(1), begin);
    inner.CreateMemCpy(to, {}, from, {}, end - begin);
    inner.CreateRetVoid();
    return emitTask(kernel);
  }

  void emitCopy(CopyOp copy) {
    llvm::Value *to = getAddress(getBuffer(copy));
    llvm::Value *from = getAddress(getBuffer(copy.getOperand()));
    int64_t bytes = getTensorBytes(copy);
    if (bytes >= kMinSharedCopyBytes) {
      copyTask = copyTask ? copyTask : emitCopyTask();
      emitShared(copyTask, {to, from}, bytes / kPageBytes);
      llvm::Value *done = b.getInt64(llvm::alignDown(bytes, kPageBytes));
      to = b.CreatePtrAdd(to, done);
      from = b.CreatePtrAdd(from, done);
      bytes %= kPageBytes;
    }
    b.CreateMemCpy(to, {}, from, {}, bytes);
  }

  void emitCall(FusionOp fusion) {
    const KernelCall &call = program.kernels.getCall(fusion);
    const CpuKernel &kernel = kernels[call.kernel];
    auto arguments = llvm::map_to_vector(
        call.buffers, [&](int64_t buffer) { return getAddress(buffer); });
    if (kernel.task)
      return emitShared(kernel.task, arguments, kernel.numTasks);
    arguments.append(2, b.getInt64(0));
    llvm::CallInst *direct = b.CreateCall(kernel.function, arguments);
    if (kernel.isTiny && fusion->getParentOfType<WhileOp>() &&
        inliningBudget > 0) {
      direct->addFnAttr(llvm::Attribute::AlwaysInline);
      inliningBudget -= kernel.function->getInstructionCount();
    }
  }

  void emitStep(Operation *op) override {
    if (auto fusion = dyn_cast<FusionOp>(op))
      return emitCall(fusion);
    emitCopy(cast<CopyOp>(op));
  }

  llvm::Value *emitRead(Value scalar, llvm::Type *type) override {
    return b.CreateLoad(type, getAddress(getBuffer(scalar)));
  }

  llvm::Module &module;
  std::vector<CpuKernel> kernels;
  llvm::Function *copyTask = nullptr;
  llvm::Value *taskArguments;
  DenseMap<int64_t, llvm::Value *> stackBuffers;
  int64_t inliningBudget = kInliningBudget;
};
} // namespace

void emitCpuProgram(Program &program, llvm::Module &module) {
  CpuEmitter(program, module).emit();
}

} // namespace hloc
