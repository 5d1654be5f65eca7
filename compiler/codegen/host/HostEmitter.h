// The host program: an hloc_abi_program_fn that runs a function's kernels in
// order, with its loops and branches as native control flow.

#ifndef HLOC_COMPILER_CODEGEN_HOST_HOSTEMITTER_H
#define HLOC_COMPILER_CODEGEN_HOST_HOSTEMITTER_H

#include "compiler/codegen/Program.h"

namespace hloc {

/// Internal, and compiled for `cpu`.
llvm::Function *createHostFunction(llvm::Module &module, const Twine &name,
                                   llvm::FunctionType *type,
                                   const CpuTarget &cpu);

class HostEmitter {
public:
  HostEmitter(Program &program, llvm::Module &module);
  virtual ~HostEmitter() = default;

  /// Sets the program's host function.
  void emit();

protected:
  /// A fusion, a library call or a copy.
  virtual void emitStep(Operation *op) = 0;
  /// The value of a scalar tensor, as an integer of `type`.
  virtual llvm::Value *emitRead(Value scalar, llvm::Type *type) = 0;

  /// Calls the member of hloc_services at byte `offset` with the run and
  /// `arguments`.
  llvm::Value *callService(size_t offset, llvm::Type *result,
                           ArrayRef<llvm::Value *> arguments);
  /// The same for one that can fail, which ends the program.
  void callChecked(size_t offset, ArrayRef<llvm::Value *> arguments);
  llvm::Value *loadBufferAddress(int64_t buffer);
  llvm::Value *allocate(int64_t bytes, int64_t alignment);

  Program &program;
  LlvmBuilder b;
  llvm::Function *function;

private:
  void emitBlock(Block &block);
  void emitWhile(WhileOp op);
  void emitCase(CaseOp op);
  llvm::BasicBlock *createBlock();
};

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_HOST_HOSTEMITTER_H
