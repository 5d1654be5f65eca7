// What hloc-gpusim and the simulated driver share: a file that both map, so
// that counts and faults survive a command that crashes or forks.

#ifndef HLOC_TOOLS_GPUSIM_CONTROLBLOCK_H
#define HLOC_TOOLS_GPUSIM_CONTROLBLOCK_H

#include <array>
#include <atomic>
#include <cstdint>

namespace hloc::gpusim {

/// Holds the file's path in the command's environment.
inline constexpr char kControlVariable[] = "HLOC_GPUSIM_CONTROL";
inline constexpr uint32_t kControlVersion = 1;
inline constexpr unsigned kMaxGpus = 64;

/// What the first plan that is made for each cuDNN graph does wrong.
enum class BadEngine : uint8_t { None, Overruns, Errs };

struct Settings {
  uint64_t gpus = 1;
  uint64_t seed = 0;
  uint64_t memoryBytes = uint64_t{80} << 30;
  uint64_t sm = 90;
  bool noAlgorithm = false;
  BadEngine badEngine = BadEngine::None;
  /// Empty when PTX is not to be checked.
  std::array<char, 4096> ptxas{};
  /// Removed when the command ends.
  std::array<char, 4096> scratchFolder{};
};

struct NamedCounter {
  enum State : uint32_t { Free, Claimed, Named };
  std::atomic<State> state{Free};
  std::array<char, 60> name{};
  std::atomic<uint64_t> count{0};
};

struct ControlBlock {
  uint32_t version = kControlVersion;
  Settings settings;
  std::atomic<uint64_t> faults{0};
  std::atomic<uint64_t> launches{0};
  /// One bit for each physical GPU.
  std::atomic<uint64_t> devicesUsed{0};
  /// Two processes may each claim a counter for one name: sum them.
  std::array<NamedCounter, 512> libraryCalls;
};

} // namespace hloc::gpusim

#endif
