// A scheduled function on its way to becoming code for one target.

#ifndef HLOC_COMPILER_CODEGEN_PROGRAM_H
#define HLOC_COMPILER_CODEGEN_PROGRAM_H

#include "compiler/Target.h"
#include "compiler/codegen/KernelTable.h"
#include "compiler/codegen/cuda/GpuMapping.h"

namespace hloc {

struct GpuImage {
  bool isPtx;
  int64_t architecture;
  std::string bytes;
};

struct Program {
  Program(Target target, OwningOpRef<func::FuncOp> scheduled);

  /// For errors that no op is to blame for.
  InFlightDiagnostic emitError() const {
    return mlir::emitError(UnknownLoc::get(function.get().getContext()));
  }
  /// The bytes that the buffers of one kind span.
  int64_t getExtent(BufferKind kind) const;

  Target target;
  OwningOpRef<func::FuncOp> function;
  SmallVector<BufferAttr> buffers;
  KernelTable kernels;
  /// In program order, which numbers them for the runtime.
  SmallVector<FusionOp> fusions;
  SmallVector<LibraryCallOp> libraryCalls;

  /// Code generation fills these in. There is a shape for each kernel.
  llvm::Function *hostFunction = nullptr;
  std::vector<LaunchShape> launchShapes;
  std::vector<GpuImage> gpuImages;
};

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_PROGRAM_H
