// What hloc-gpusim and the simulated driver share: a file that both map, so
// that counts and faults survive a command that crashes or forks.

#ifndef HLOC_TOOLS_GPUSIM_CORE_CONTROLBLOCK_H
#define HLOC_TOOLS_GPUSIM_CORE_CONTROLBLOCK_H

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

namespace hloc::gpusim {

/// Holds the file's path in the command's environment.
inline constexpr char kControlVariable[] = "HLOC_GPUSIM_CONTROL";
inline constexpr uint32_t kControlVersion = 6;
inline constexpr unsigned kMaxGpus = 64;
/// On one multiprocessor of an H100.
inline constexpr unsigned kMaxResidentThreads = 2048;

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
  /// How long NCCL waits for a rank that does nothing on its GPU.
  uint64_t ncclTimeoutMs = 300'000;
  bool countsTraffic = false;
  bool noAlgorithm = false;
  bool noConditionals = false;
  BadEngine badEngine = BadEngine::None;
  /// Empty when PTX is not to be checked.
  std::array<char, 4096> ptxas{};
  /// Removed when the command ends.
  std::array<char, 4096> scratchFolder{};
};

/// What is summed over a kernel's launches.
enum class Cost : uint8_t {
  GlobalBytes,
  /// Each request of a warp counts the 32-byte sectors that it touches.
  Sectors,
  /// The passes that shared-memory requests took beyond the fewest possible.
  BankConflicts,
  WarpInstructions,
  /// The multiply-adds of tensor cores.
  MmaInt8,
  MmaHalf,
  MmaTf32,
  MmaF64,
};
inline constexpr const char *kCostNames[] = {
    "global_bytes", "sectors",  "bank_conflicts", "warp_instructions",
    "mma_int8",     "mma_half", "mma_tf32",       "mma_f64"};

template <typename Count>
struct KernelCounts {
  Count &operator[](Cost cost) { return costs[static_cast<size_t>(cost)]; }

  template <typename Other>
  void add(const KernelCounts<Other> &other) {
    for (size_t i = 0; i < costs.size(); ++i)
      costs[i] += other.costs[i];
    longestThread = std::max<uint64_t>(longestThread, other.longestThread);
  }

  std::array<Count, std::size(kCostNames)> costs{};
  /// The most instructions that one thread ran.
  Count longestThread{0};
};

/// A library routine has only a name.
struct CounterKey {
  bool operator==(const CounterKey &) const = default;

  std::array<char, 96> name{};
  uint32_t device = 0;
  std::array<uint32_t, 3> grid{}, block{};
  uint32_t sharedBytes = 0;
  /// Zero when there is no ptxas to tell.
  uint32_t registers = 0, residentBlocks = 0;
};

struct Counter {
  enum State : uint32_t { Free, Claimed, Named };
  std::atomic<State> state{Free};
  CounterKey key;
  std::atomic<uint64_t> count{0};
  KernelCounts<std::atomic<uint64_t>> counts;
};

/// Calls that cost the host time.
enum class HostCall : uint8_t {
  Synchronization,
  Copy,
  Allocation,
  GraphLaunch,
  /// A kernel, routine, copy or fill that is queued by itself, not in a graph.
  DirectWork,
  Capture,
  NodeUpdate,
};
inline constexpr const char *kHostCallNames[] = {
    "synchronizations", "copies",   "allocations", "graph_launches",
    "queued_directly",  "captures", "node_updates"};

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
