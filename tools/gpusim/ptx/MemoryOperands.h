// What the decoders of all instructions that address memory share.

#ifndef HLOC_TOOLS_GPUSIM_PTX_MEMORYOPERANDS_H
#define HLOC_TOOLS_GPUSIM_PTX_MEMORYOPERANDS_H

#include "tools/gpusim/ptx/Decoder.h"

namespace hloc::gpusim {

/// Takes the first state space that the statement names, and hints for caches.
Space takeSpace(Decoder &decoder);

/// Makes `instruction` access `bytes` at a time at `address`.
void setAddress(Decoder &decoder, Instruction &instruction, Space space,
                const Decoder::Address &address, unsigned bytes);

} // namespace hloc::gpusim

#endif
