// What hloc-gpusim and the simulated driver share: a file that both map, so
// that counts and faults survive a command that crashes or forks.

#ifndef HLOC_TOOLS_GPUSIM_CORE_CONTROLBLOCK_H
#define HLOC_TOOLS_GPUSIM_CORE_CONTROLBLOCK_H

#include <array>
#include <atomic>
#include <cstdint>

namespace hloc::gpusim {

/// Holds the file's path in the command's environment.
inline constexpr char kControlVariable[] = "HLOC_GPUSIM_CONTROL";
inline constexpr uint32_t kControlVersion = 3;
inline constexpr unsigned kMaxGpus = 64;

/// What the first plan that is made for each cuDNN graph does wrong.
enum class BadEngine : uint8_t { None, Overruns, Errs };

struct Settings {
  uint64_t gpus = 1;
  uint64_t seed = 0;
  uint64_t memoryBytes = uint64_t{80} << 30;
  uint64_t sm = 90;
  /// The major version of the driver and the libraries.
  uint64_t cuda = 13;
  /// What cudnnGetVersion says; 0 for the real version.
  uint64_t cudnnVersion = 0;
  bool countsTraffic = false;
  bool noAlgorithm = false;
  bool noConditionals = false;
  BadEngine badEngine = BadEngine::None;
  /// Empty when PTX is not to be checked.
  std::array<char, 4096> ptxas{};
  /// Removed when the command ends.
  std::array<char, 4096> scratchFolder{};
};

/// What a kernel asked of memory, over all its launches.
template <typename Count>
struct Traffic {
  Count globalBytes{0};
  /// Each request of a warp counts the 32-byte sectors that it touches.
  Count sectors{0};
  /// The passes that shared-memory requests took beyond the fewest possible.
  Count bankConflicts{0};
};

/// A library routine has only a name.
struct CounterKey {
  bool operator==(const CounterKey &) const = default;

  std::array<char, 96> name{};
  uint32_t device = 0;
  std::array<uint32_t, 3> grid{}, block{};
};

struct Counter {
  enum State : uint32_t { Free, Claimed, Named };
  std::atomic<State> state{Free};
  CounterKey key;
  std::atomic<uint64_t> count{0};
  Traffic<std::atomic<uint64_t>> traffic;
};

/// Calls that cost the host time.
enum class HostCall : uint8_t {
  Synchronization,
  Copy,
  Allocation,
  GraphLaunch,
  /// A kernel, routine, copy or fill that is queued by itself, not in a graph.
  DirectWork,
};
inline constexpr const char *kHostCallNames[] = {
    "synchronizations", "copies", "allocations", "graph_launches",
    "queued_directly"};

struct ControlBlock {
  uint32_t version = kControlVersion;
  Settings settings;
  std::atomic<uint64_t> faults{0};
  std::atomic<uint64_t> launches{0};
  /// One bit for each physical GPU.
  std::atomic<uint64_t> devicesUsed{0};
  std::array<std::atomic<uint64_t>, std::size(kHostCallNames)> hostCalls{};
  /// Two processes may each claim a counter for one key: sum them.
  std::array<Counter, 512> libraryCalls;
  std::array<Counter, 4096> kernels;
};

} // namespace hloc::gpusim

#endif
