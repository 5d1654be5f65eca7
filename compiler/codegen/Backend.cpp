#include "compiler/codegen/Backend.h"
#include "compiler/codegen/cuda/GpuProgram.h"
#include "compiler/codegen/cuda/Toolkit.h"
#include "compiler/codegen/host/HostProgram.h"
#include "compiler/codegen/program/LlvmTarget.h"
#include "ir/target/Hardware.h"

namespace hloc {

LogicalResult emitTarget(MutableArrayRef<Program> programs,
                         llvm::Module &host) {
  for (Program &program : programs)
    emitHostProgram(program, host);
  if (!programs[0].target.isCuda())
    return success();
  LlvmTarget gpu = LlvmTarget::forGpu();
  std::unique_ptr<llvm::Module> kernels = gpu.createModule(host.getContext());
  if (failed(emitGpuKernels(programs, *kernels)) ||
      failed(linkLibdevice(programs[0], *kernels)))
    return failure();
  if (kernels->empty())
    return success();
  Program &program = programs[0];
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
    LlvmTarget host = LlvmTarget::forHost(programs[0].target.cpu);
    std::unique_ptr<llvm::Module> module = host.createModule(context);
    for (Program &program : programs) {
      emitHostProgram(program, *module);
      // With no descriptor to hold on to it, it would be optimized away.
      program.hostFunction->setLinkage(llvm::Function::ExternalLinkage);
    }
    append(host, *module);
  }
  auto targets = groupByTarget(programs);
  auto *cuda = llvm::find_if(
      targets, [](auto group) { return group[0].target.isCuda(); });
  if (cuda == targets.end() && stage == Stage::Ptx)
    return programs[0].emitError() << "--emit ptx needs --target cuda";
  if (cuda != targets.end() && stage != Stage::Asm) {
    LlvmTarget gpu = LlvmTarget::forGpu();
    std::unique_ptr<llvm::Module> module = gpu.createModule(context);
    if (failed(emitGpuKernels(*cuda, *module)) ||
        failed(linkLibdevice(cuda->front(), *module)))
      return failure();
    append(gpu, *module);
  }
  return text;
}

} // namespace hloc
