#include "tools/gpusim/ptx/MemoryOperands.h"

#include "tools/gpusim/ptx/MemoryAccess.h"

namespace hloc::gpusim {

Space takeSpace(Decoder &decoder) {
  decoder.ignore({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  decoder.ignore({"L1::evict_normal", "L1::evict_first", "L1::evict_last",
                  "L1::no_allocate", "L2::64B", "L2::128B", "L2::256B"});
  constexpr Space kSpaces[] = {Space::Generic, Space::Shared, Space::Shared,
                               Space::Global,  Space::Global, Space::Local,
                               Space::Param,   Space::Param,  Space::Param};
  return kSpaces[1 + decoder.takeOneOf({"shared", "shared::cta", "global",
                                        "const", "local", "param",
                                        "param::entry", "param::func"})];
}

void setAddress(Decoder &decoder, Instruction &instruction, Space space,
                const Decoder::Address &address, unsigned bytes) {
  if (space == Space::Param &&
      (address.space == Space::Local ||
       (address.space == Space::Generic && decoder.isInCall()))) {
    space = Space::Local;
    instruction.mayBeUnwritten = true;
  }
  if (address.space != Space::Generic) {
    if (space != Space::Generic && space != address.space)
      decoder.refuse("the variable is in another state space");
    space = address.space;
  }
  Kernel &kernel = decoder.getKernel();
  instruction.space = space;
  instruction.rows[kAddressOperand] = address.base;
  instruction.offset = address.offset;
  instruction.target = kernel.footprintCount++;
  if (space == Space::Shared || space == Space::Generic)
    kernel.sharedGranule = std::min(kernel.sharedGranule, bytes);
}

} // namespace hloc::gpusim
