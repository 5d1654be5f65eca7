// What the decoders of the tensor cores' instructions share.

#ifndef HLOC_TOOLS_GPUSIM_PTX_MATRIXOPERANDS_H
#define HLOC_TOOLS_GPUSIM_PTX_MATRIXOPERANDS_H

#include "tools/gpusim/ptx/Decoder.h"

namespace hloc::gpusim {

inline constexpr unsigned kMaxMatrixSide = 32;

struct MatrixShape {
  unsigned m = 0, n = 0, k = 0;
};
enum class MatrixRole : uint8_t { Left, Right, Accumulator };

/// Takes a modifier such as .m16n8k16.
MatrixShape takeMatrixShape(Decoder &decoder);
/// Takes the first type, if there is one left.
std::optional<MatrixElement> takeMatrixElement(Decoder &decoder);
/// Takes the first of .row and .col, and tells if it was .row.
bool takeIsRowMajor(Decoder &decoder);

/// Appends the operand to the kernel's fragments, and returns its index there.
uint32_t addFragment(Decoder &decoder, size_t operand, MatrixShape shape,
                     MatrixRole role, std::optional<MatrixElement> element);

/// Makes the instructions that follow wait for all 32 lanes, as .sync.aligned
/// asks.
void emitWaitForWholeWarp(Decoder &decoder);

/// wmma.load and wmma.store.
void decodeFragmentAccess(Decoder &decoder, bool stores);
void decodeLoadMatrix(Decoder &decoder);

} // namespace hloc::gpusim

#endif
