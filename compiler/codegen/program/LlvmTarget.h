// LLVM's optimizer and code generator, for the host or for a GPU.

#ifndef HLOC_COMPILER_CODEGEN_PROGRAM_LLVMTARGET_H
#define HLOC_COMPILER_CODEGEN_PROGRAM_LLVMTARGET_H

#include "compiler/options/Target.h"

#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace hloc {

class LlvmTarget {
public:
  /// The baseline of that architecture. A function may ask for more with its
  /// attributes.
  static LlvmTarget forHost(const CpuTarget &cpu);
  static LlvmTarget forGpu();

  std::unique_ptr<llvm::Module> createModule(llvm::LLVMContext &context) const;
  void optimize(llvm::Module &module) const;
  /// An object file, or assembly, which for a GPU is PTX.
  std::string emit(llvm::Module &module, llvm::CodeGenFileType type) const;

private:
  LlvmTarget(llvm::StringRef triple, llvm::StringRef processor,
             llvm::StringRef features, llvm::StringRef pipeline);

  std::unique_ptr<llvm::TargetMachine> machine;
  llvm::StringRef pipeline;
};

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_PROGRAM_LLVMTARGET_H
