// What --target asks for.

#ifndef HLOC_COMPILER_OPTIONS_TARGET_H
#define HLOC_COMPILER_OPTIONS_TARGET_H

#include "absl/status/statusor.h"

#include <cstdint>
#include <string>
#include <vector>

namespace hloc {

struct CpuTarget {
  bool isArm() const { return level == "aarch64"; }

  /// A level of the x86-64 psABI, which is also LLVM's name for it, or
  /// "aarch64".
  std::string level = "x86-64";
  /// The processor to schedule for. It changes no result.
  std::string tuning = "generic";
  /// What the level needs, as LLVM spells it.
  std::vector<std::string> features;
  int64_t vectorBytes = 16, vectorRegisters = 16;
  int64_t l2Bytes = 256 << 10;
};

struct Target {
  bool isCuda() const { return !gpuArchitectures.empty(); }
  std::string getDevice() const { return isCuda() ? "gpu:0" : "cpu"; }

  /// In full: "cpu:x86-64-v3", "cuda:sm_80,sm_90".
  std::string name;
  /// For CUDA, that of the host program.
  CpuTarget cpu;
  /// 80 for sm_80.
  std::vector<int64_t> gpuArchitectures;
};

/// The PTX is always for this architecture, and runs on every later one.
constexpr int64_t kOldestGpuArchitecture = 80;

absl::StatusOr<Target> parseTarget(const std::string &spelling);

} // namespace hloc

#endif // HLOC_COMPILER_OPTIONS_TARGET_H
