// The kernels of a scheduled function. Identical ones are emitted once.

#ifndef HLOC_COMPILER_CODEGEN_KERNELS_KERNELTABLE_H
#define HLOC_COMPILER_CODEGEN_KERNELS_KERNELTABLE_H

#include "compiler/codegen/kernels/Memory.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace hloc {

struct KernelInfo {
  /// Valid as a symbol on every target.
  std::string name;
  /// The first of the launches that it serves.
  Operation *launch;
  /// For each operand and then each result, its parameter. Those in one buffer
  /// share a parameter, so no two parameters alias.
  SmallVector<unsigned> parameters;
  /// For each parameter, in bytes.
  Shape alignments;
  int64_t numCalls = 0;

  /// The operands and results as `function`, whose leading parameters are the
  /// kernel's, sees them. Marks those parameters as not aliasing.
  SmallVector<Memory> getMemories(llvm::Function *function) const;
};

struct KernelCall {
  size_t kernel;
  /// The buffer for each parameter.
  Shape buffers;
};

class KernelTable {
public:
  /// The function has had its buffers assigned. The kernels' names count from
  /// `firstNumber`.
  KernelTable(func::FuncOp function, size_t firstNumber);

  ArrayRef<KernelInfo> getKernels() const { return kernels; }
  const KernelCall &getCall(Operation *launch) const {
    return calls.at(launch);
  }

private:
  std::vector<KernelInfo> kernels;
  DenseMap<Operation *, KernelCall> calls;
};

SmallVector<BufferAttr> getBufferTable(func::FuncOp function);

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_KERNELS_KERNELTABLE_H
