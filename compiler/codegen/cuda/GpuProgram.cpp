#include "compiler/codegen/cuda/GpuProgram.h"
#include "compiler/codegen/KernelEmitter.h"
#include "compiler/codegen/cuda/Toolkit.h"
#include "compiler/codegen/host/HostEmitter.h"
#include "hloc/abi.h"
#include "ir/Annotations.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

namespace hloc {

static LaunchShape emitGpuKernel(const KernelInfo &info, llvm::Module &module) {
  LlvmBuilder types(module.getContext());
  SmallVector<llvm::Type *> parameters(
      info.alignments.size(),
      types.getPtrTy(llvm::NVPTXAS::ADDRESS_SPACE_GLOBAL));
  auto *function = llvm::Function::Create(
      llvm::FunctionType::get(types.getVoidTy(), parameters, false),
      llvm::Function::ExternalLinkage, info.name, module);
  function->setCallingConv(llvm::CallingConv::PTX_Kernel);
  function->setConvergent();

  LoopNest nest(function);
  GpuMapping mapping(nest);
  SmallVector<Memory> memories = info.getMemories(function);
  KernelEmitter emitter(info.fusion, nest, mapping, memories);
  emitKernel(emitter);
  nest.finish();
  // This keeps ptxas from using more registers than such a block can have.
  function->addFnAttr("nvvm.maxntid",
                      std::to_string(mapping.getLaunchShape().threads));
  return mapping.getLaunchShape();
}

LogicalResult emitGpuKernels(Program &program, llvm::Module &module) {
  for (const KernelInfo &kernel : program.kernels.getKernels()) {
    program.launchShapes.push_back(emitGpuKernel(kernel, module));
    if (!llvm::isInt<32>(program.launchShapes.back().blocks))
      return emitError(kernel.fusion->getLoc())
             << "this op is too large for one launch on a GPU";
  }
  return linkLibdevice(program, module);
}

namespace {
class GpuHostEmitter : public HostEmitter {
public:
  GpuHostEmitter(Program &program, llvm::Module &module)
      : HostEmitter(program, module), scalar(allocate(8, 8)) {
    for (auto [number, fusion] : llvm::enumerate(program.fusions))
      numbers[fusion] = number;
    for (auto [number, call] : llvm::enumerate(program.libraryCalls))
      numbers[call] = number;
  }

private:
  void emitStep(Operation *op) override {
    if (auto copy = dyn_cast<CopyOp>(op))
      return callChecked(offsetof(hloc_services, copy),
                         {b.getInt64(getBuffer(copy.getOperand())),
                          b.getInt64(getBuffer(copy))});
    callChecked(isa<FusionOp>(op) ? offsetof(hloc_services, launch)
                                  : offsetof(hloc_services, call_library),
                b.getInt64(numbers[op]));
  }

  llvm::Value *emitRead(Value value, llvm::Type *type) override {
    callChecked(offsetof(hloc_services, read),
                {b.getInt64(getBuffer(value)), scalar});
    return b.CreateLoad(type, scalar);
  }

  llvm::Value *scalar;
  DenseMap<Operation *, int64_t> numbers;
};
} // namespace

void emitGpuHostProgram(Program &program, llvm::Module &module) {
  GpuHostEmitter(program, module).emit();
}

} // namespace hloc
