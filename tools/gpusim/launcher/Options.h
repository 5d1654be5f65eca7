// The command line of hloc-gpusim.

#ifndef HLOC_TOOLS_GPUSIM_LAUNCHER_OPTIONS_H
#define HLOC_TOOLS_GPUSIM_LAUNCHER_OPTIONS_H

#include "tools/gpusim/core/ControlBlock.h"

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace hloc::gpusim {

struct StandIn {
  std::string_view name, soname;
  /// Under CUDA 12, and the file that serves as that.
  std::string_view olderSoname, olderFile;
};

inline constexpr StandIn kStandIns[] = {
    {"cuda", "libcuda.so.1", "libcuda.so.1", "libcuda-for-12.so"},
    {"cublas", "libcublas.so.13", "libcublas.so.12", "libcublas.so.13"},
    {"cublasLt", "libcublasLt.so.13", "libcublasLt.so.12", "libcublasLt.so.13"},
    {"cudnn", "libcudnn.so.9", "libcudnn.so.9", "libcudnn.so.9"},
    {"cufft", "libcufft.so.12", "libcufft.so.11", "libcufft.so.12"},
    {"cusolver", "libcusolver.so.12", "libcusolver.so.11",
     "libcusolver-for-12.so"},
    {"nccl", "libnccl.so.2", "libnccl.so.2", "libnccl.so.2"},
};

struct Options {
  Settings settings;
  bool usesPtxas = true;
  bool wantsHelp = false;
  bool wantsVersion = false;
  std::string statsPath;
  /// The names of the stand-ins that must fail to load.
  std::vector<std::string> missingLibraries;
  /// Ends with a null pointer.
  std::vector<char *> command;
};

const char *getUsage();

/// Empty after wrong usage, which `error` then explains.
std::optional<Options> parseOptions(std::span<char *> arguments,
                                    std::string &error);

} // namespace hloc::gpusim

#endif
