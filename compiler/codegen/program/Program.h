// Scheduled functions on their way to becoming code.

#ifndef HLOC_COMPILER_CODEGEN_PROGRAM_PROGRAM_H
#define HLOC_COMPILER_CODEGEN_PROGRAM_PROGRAM_H

#include "compiler/codegen/kernels/KernelTable.h"
#include "compiler/codegen/program/GpuLaunch.h"
#include "compiler/options/Target.h"

namespace hloc {

/// As ptxas reports it, for one thread.
struct RegisterUse {
  int64_t registers = 0, spilledBytes = 0;
};

struct GpuImage {
  bool isPtx;
  int64_t architecture;
  std::string bytes;
  /// Of a cubin, by the name of each kernel.
  llvm::StringMap<RegisterUse> registers;
};

/// One entry point, for one target.
struct Program {
  Program(Target target, OwningOpRef<func::FuncOp> scheduled,
          size_t firstKernel);

  /// For errors that no op is to blame for.
  InFlightDiagnostic emitError() const {
    return mlir::emitError(UnknownLoc::get(function.get().getContext()));
  }
  /// The bytes that the temporaries span.
  int64_t getArenaSize(StringRef device) const;
  bool isInitializer() const;

  Target target;
  OwningOpRef<func::FuncOp> function;
  SmallVector<BufferAttr> buffers;
  KernelTable kernels;
  /// In program order, which numbers them for the runtime.
  SmallVector<Launch> launches;
  SmallVector<LibraryCallOp> libraryCalls;

  /// Code generation fills these in. There is a shape for each kernel, and the
  /// first program of a target has the images of all.
  llvm::Function *hostFunction = nullptr;
  std::vector<LaunchShape> launchShapes;
  std::vector<GpuImage> gpuImages;
};

/// An artifact's programs come target by target: the entry points, and then any
/// initializer. This splits them into those runs.
template <typename Programs>
SmallVector<Programs> groupByTarget(Programs programs) {
  SmallVector<Programs> groups;
  for (; !programs.empty();
       programs = programs.drop_front(groups.back().size()))
    groups.push_back(programs.take_front(
        llvm::count_if(programs, [&](const Program &program) {
          return program.target.name == programs[0].target.name;
        })));
  return groups;
}

/// The logical devices of one target's programs, as hloc_abi_target lists them.
SmallVector<StringRef> listDevices(ArrayRef<Program> programs);

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_PROGRAM_PROGRAM_H
