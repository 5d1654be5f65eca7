// A matrix that is spread over the registers of a warp.
//
// It is cut into tiles of 8 lines, which go down the matrix first. Lane l has
// line l / 4 of each tile, and the (l % 4)th run of neighbours along it. A run
// fills a register, or is two elements of an accumulator. The lines are rows,
// except in the right operand. That is the manual's layout for every shape of
// `mma`. It leaves that of `wmma` open, which here is the same.

#ifndef HLOC_TOOLS_GPUSIM_PTX_FRAGMENT_H
#define HLOC_TOOLS_GPUSIM_PTX_FRAGMENT_H

#include <cstdint>
#include <vector>

namespace hloc::gpusim {

enum class MatrixElement : uint8_t { S8, U8, F16, BF16, TF32, F32, S32, F64 };

struct Fragment {
  /// Where one element of a lane is.
  struct Slot {
    uint32_t row;
    unsigned shift;
    /// In the matrix, for lane 0.
    unsigned line, position;
  };

  unsigned getElementBytes() const {
    constexpr unsigned kBytes[] = {1, 1, 2, 2, 4, 4, 4, 8};
    return kBytes[static_cast<unsigned>(element)];
  }
  static unsigned getLine(const Slot &slot, unsigned lane) {
    return slot.line + lane / 4;
  }
  unsigned getPosition(const Slot &slot, unsigned lane) const {
    return slot.position + lane % 4 * run;
  }

  MatrixElement element = MatrixElement::F32;
  unsigned lines = 0, length = 0, run = 0;
  /// In the order of the registers. Those of `wmma` may repeat elements.
  std::vector<Slot> slots;
};

} // namespace hloc::gpusim

#endif
