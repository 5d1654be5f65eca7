// Modifiers of floating-point instructions become instructions of their own
// around the plain one, which so stays fast and needs no variants.

#ifndef HLOC_TOOLS_GPUSIM_PTX_FLOATMODIFIERS_H
#define HLOC_TOOLS_GPUSIM_PTX_FLOATMODIFIERS_H

#include "tools/gpusim/ptx/Decoder.h"

namespace hloc::gpusim {

/// The <cfenv> mode that .rn, .rz, .rm or .rp names; nearest by default.
int takeRounding(Decoder &decoder);
/// Makes the instruction run under that mode of the host.
void setRounding(Instruction &instruction, int rounding);

/// A row that holds `value` with subnormals flushed to zero.
Row flushSubnormals(Decoder &decoder, Type type, Row value);

/// The .ftz, .sat, .relu and .satfinite of an instruction.
struct ResultModifiers {
  static ResultModifiers take(Decoder &decoder);
  /// Changes one element in place.
  void apply(Decoder &decoder, Type type, Row result) const;

  bool flushes;
  bool saturates;
  bool rectifies;
  bool staysFinite;
};

/// The upper element of a packed pair; the row itself serves as the lower.
Row getUpperHalf(Decoder &decoder, Row pair);
void emitPair(Decoder &decoder, Row result, Row lower, Row upper);

} // namespace hloc::gpusim

#endif
