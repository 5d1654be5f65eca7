// What the simulator reads of machine code, which it cannot run.

#ifndef HLOC_TOOLS_GPUSIM_DRIVER_CUBIN_H
#define HLOC_TOOLS_GPUSIM_DRIVER_CUBIN_H

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace hloc::gpusim {

/// For each kernel, the registers of one thread.
using RegisterCounts = std::map<std::string, uint32_t, std::less<>>;

struct Cubin {
  /// 90 for sm_90.
  unsigned sm = 0;
  /// Drivers before CUDA 12.8 do not know its format.
  bool hasNewFormat = false;
  RegisterCounts registers;
};

/// `bytes` may go on past the cubin's end. Empty if it is none, or is damaged.
std::optional<Cubin> readCubin(std::string_view bytes);

} // namespace hloc::gpusim

#endif
