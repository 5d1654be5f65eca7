// The kernels whose arrangement only a GPU has.

#ifndef HLOC_COMPILER_CODEGEN_CUDA_GPUKERNELS_H
#define HLOC_COMPILER_CODEGEN_CUDA_GPUKERNELS_H

#include "compiler/codegen/cuda/GpuMapping.h"
#include "compiler/codegen/kernels/KernelEmitter.h"

namespace hloc {

/// Any one kernel. `memories` hold its operands, and then its results.
void emitOnGpu(FusionOp fusion, GpuLaunch &launch,
               MutableArrayRef<Memory> memories);

/// Whether several threads should reduce each column of a loop kernel.
bool shouldShareColumns(FusionOp fusion);

/// The side of a transposing kernel's tiles.
constexpr int64_t kTileSide = 32;

/// A loop kernel over `domain`, some of whose inputs are contiguous along
/// `dim`.
void emitTiledTranspose(KernelEmitter &kernel, GpuLaunch &launch,
                        ArrayRef<int64_t> domain, int64_t dim);

/// For the ops of BlockOps.td.
void emitScanKernel(KernelEmitter &kernel, GpuLaunch &launch);
void emitRadixCountKernel(KernelEmitter &kernel, GpuLaunch &launch);
void emitRadixMoveKernel(KernelEmitter &kernel, GpuLaunch &launch);
void emitSelectionKernel(KernelEmitter &kernel, GpuLaunch &launch);
void emitHistogramKernel(KernelEmitter &kernel, GpuLaunch &launch);
void emitStencilKernel(KernelEmitter &kernel, GpuLaunch &launch);

/// Steps that share a launch. `addresses` has each buffer that is not on chip.
void emitGroup(GroupOp group, GpuLaunch &launch,
               DenseMap<int64_t, llvm::Value *> addresses);

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_CUDA_GPUKERNELS_H
