#include "compiler/codegen/cuda/GpuProgram.h"
#include "compiler/codegen/KernelEmitter.h"
#include "compiler/codegen/cuda/Toolkit.h"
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

LogicalResult emitGpuKernels(MutableArrayRef<Program> programs,
                             llvm::Module &module) {
  for (Program &program : programs) {
    for (const KernelInfo &kernel : program.kernels.getKernels()) {
      program.launchShapes.push_back(isOnGpu(kernel.fusion)
                                         ? emitGpuKernel(kernel, module)
                                         : LaunchShape());
      if (!llvm::isInt<32>(program.launchShapes.back().blocks))
        return emitError(kernel.fusion->getLoc())
               << "this op is too large for one launch on a GPU";
    }
  }
  return linkLibdevice(programs[0], module);
}

} // namespace hloc
