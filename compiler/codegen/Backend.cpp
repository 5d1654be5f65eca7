#include "compiler/codegen/Backend.h"
#include "compiler/codegen/LlvmTarget.h"
#include "compiler/codegen/cpu/CpuProgram.h"
#include "compiler/codegen/cuda/GpuProgram.h"
#include "compiler/codegen/cuda/Toolkit.h"

namespace hloc {

static void emitHostSide(Program &program, llvm::Module &host) {
  if (program.target.isCuda())
    emitGpuHostProgram(program, host);
  else
    emitCpuProgram(program, host);
}

LogicalResult emitProgram(Program &program, llvm::Module &host) {
  emitHostSide(program, host);
  if (!program.target.isCuda() || program.fusions.empty())
    return success();
  LlvmTarget gpu = LlvmTarget::forGpu();
  std::unique_ptr<llvm::Module> kernels = gpu.createModule(host.getContext());
  if (failed(emitGpuKernels(program, *kernels)))
    return failure();
  gpu.optimize(*kernels);
  std::string ptx = gpu.emit(*kernels, llvm::CodeGenFileType::AssemblyFile);
  if (failed(assembleCubins(program, ptx)))
    return failure();
  program.gpuImages.push_back({true, kOldestGpuArchitecture, ptx + '\0'});
  return success();
}

FailureOr<std::string> emitText(MutableArrayRef<Program> programs,
                                Stage stage) {
  llvm::LLVMContext context;
  std::string text;
  auto append = [&](const LlvmTarget &target, llvm::Module &module) {
    target.optimize(module);
    if (stage == Stage::Llvm)
      llvm::raw_string_ostream(text) << module;
    else
      text += target.emit(module, llvm::CodeGenFileType::AssemblyFile);
  };

  if (stage != Stage::Ptx) {
    LlvmTarget host = LlvmTarget::forHost();
    std::unique_ptr<llvm::Module> module = host.createModule(context);
    for (Program &program : programs) {
      emitHostSide(program, *module);
      // With no descriptor to hold on to it, it would be optimized away.
      program.hostFunction->setLinkage(llvm::Function::ExternalLinkage);
    }
    append(host, *module);
  }
  Program *cuda = llvm::find_if(
      programs, [](Program &program) { return program.target.isCuda(); });
  if (cuda == programs.end() && stage == Stage::Ptx)
    return programs[0].emitError() << "--emit ptx needs --target cuda";
  if (cuda != programs.end() && stage != Stage::Asm) {
    LlvmTarget gpu = LlvmTarget::forGpu();
    std::unique_ptr<llvm::Module> module = gpu.createModule(context);
    if (failed(emitGpuKernels(*cuda, *module)))
      return failure();
    append(gpu, *module);
  }
  return text;
}

} // namespace hloc
