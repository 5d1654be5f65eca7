#include "runtime/cuda/Tuner.h"

#include "runtime/cuda/Comparer.h"
#include "runtime/device/Storage.h"

#include <algorithm>
#include <cstring>

namespace hloc::runtime {
namespace {

/// A prime, so that the inputs repeat in step with no dimension.
constexpr size_t kPatternLength = 65521;
/// A run shorter than this is timed again, several times over.
constexpr float kShortMilliseconds = 0.25;
constexpr int kRepeats = 8;

struct FloatFormat {
  hloc_element_type type;
  size_t size;
  int fractionBits;
  /// Of the largest element. TF32 and Winograd's method must pass.
  float tolerance;

  int getExponentBits() const { return int(8 * size) - 1 - fractionBits; }
  int getBias() const { return (1 << (getExponentBits() - 1)) - 1; }

  /// One of +-1, +-1/2, +-1/4 and +-1/8.
  uint64_t encode(uint32_t random) const {
    return uint64_t(random & 1) << (8 * size - 1) |
           uint64_t(getBias() - (random >> 1 & 3)) << fractionBits;
  }
};

constexpr FloatFormat kFormats[] = {{HLOC_F16, 2, 10, 1e-2},
                                    {HLOC_BF16, 2, 7, 3e-2},
                                    {HLOC_F32, 4, 23, 1e-2},
                                    {HLOC_F64, 8, 52, 1e-5}};

/// The candidates that gave one answer.
struct Camp {
  /// On the device.
  void *answer;
  std::vector<size_t> members;
};

class Tuner {
public:
  Tuner(const CallSite &site, Tunable &call, const FloatFormat &type)
      : site(site), device(site.device), call(call), type(type),
        storage(device, site.allocator, /*guarded=*/true),
        answers(device, site.allocator, /*guarded=*/false), comparer(device) {}

  /// Queued work may still be using the storage.
  ~Tuner() {
    std::ignore = catchHeapFull([&] { return device.synchronize(); });
  }

  Result<Verdict> run(std::span<const Candidate> candidates) {
    HLOC_TRY(prepare());
    std::vector<float> times(candidates.size());
    for (size_t i = 0; i < candidates.size(); ++i)
      HLOC_TRY(tryOut(i, candidates[i], times[i]));
    if (camps.empty())
      return fail(HLOC_ERROR_DEVICE_FAILURE,
                  "no algorithm for '%s' works on %s%s; compile with "
                  "--libraries never",
                  site.call.name, device.getName().c_str(), discarded.c_str());

    // Of equal camps, the one that the heuristics rank higher.
    const Camp &largest = *std::ranges::max_element(
        camps, {}, [](const Camp &camp) { return camp.members.size(); });
    for (const Camp &camp : camps)
      for (size_t member : camp.members)
        if (&camp != &largest)
          discard(candidates[member], "disagrees with the others");
    size_t best = std::ranges::min(largest.members, {},
                                   [&](size_t i) { return times[i]; });
    return Verdict{best, format("the fastest of %zu%s", largest.members.size(),
                                discarded.c_str())};
  }

private:
  Status fill(void *address, size_t size, std::span<const std::byte> pattern) {
    for (size_t done = 0; done < size; done += pattern.size())
      HLOC_TRY(device.copy(
          static_cast<std::byte *>(address) + done, pattern.data(),
          std::min(pattern.size(), size - done), Direction::ToDevice));
    return device.synchronize();
  }

  Status prepare() {
    const DriverApi &driver = device.getDriver();
    for (auto &event : events) {
      CUevent created = nullptr;
      HLOC_TRY(device.check(driver.cuEventCreate(&created, CU_EVENT_DEFAULT),
                            "create an event"));
      event = {created, driver.cuEventDestroy};
    }
    uint32_t state = 1;
    std::vector<std::byte> pattern(kPatternLength * type.size);
    for (int64_t i = 0; i + 1 < site.call.num_buffers; ++i) {
      outputSize = site.program.buffers[site.call.buffers[i]].size;
      Result<std::byte *> address = storage.add(outputSize, "tuning");
      HLOC_TRY(address);
      addresses.push_back(*address);
      for (size_t at = 0; at < pattern.size(); at += type.size) {
        state = state * 1664525 + 1013904223;
        uint64_t bits = type.encode(state >> 24);
        std::memcpy(&pattern[at], &bits, type.size);
      }
      HLOC_TRY(fill(*address, outputSize, pattern));
    }
    addresses.push_back(nullptr);
    Result<std::byte *> room =
        answers.add(sizeof(Comparer::Difference), "tuning");
    HLOC_TRY(room);
    difference = *room;
    return {};
  }

  void discard(const Candidate &candidate, const char *why) {
    discarded += format("; %s %s", candidate.name.c_str(), why);
  }

  /// Repairs every guard too.
  Result<bool> hasOverrun() {
    for (bool hasAny = false;; hasAny = true) {
      Status checked = storage.checkGuards(nullptr, "", "");
      if (checked)
        return hasAny;
      if (checked.error().getCode() != HLOC_ERROR_BUFFER_OVERRUN)
        HLOC_TRY(checked);
    }
  }

  Status tryOut(size_t index, const Candidate &candidate, float &time) {
    size_t numOperands = addresses.size() - 1;
    storage.truncate(numOperands);
    Result<std::byte *> workspace =
        storage.add(candidate.workspaceSize, "tuning");
    HLOC_TRY(workspace);
    addresses.back() = *workspace;
    // NaN in every type, so that an element that is left out shows.
    void *output = addresses[numOperands - 1];
    HLOC_TRY(device.check(device.getDriver().cuMemsetD8Async(
                              reinterpret_cast<CUdeviceptr>(output), 0xff,
                              outputSize, device.getStream()),
                          "fill memory"));

    bool hasRun = call.runCandidate(index, addresses.data()).has_value();
    HLOC_TRY(device.synchronize());
    Result<bool> isOutOfBounds = hasOverrun();
    HLOC_TRY(isOutOfBounds);
    if (!hasRun || *isOutOfBounds) {
      discard(candidate, hasRun ? "writes out of bounds" : "does not run");
      return {};
    }

    HLOC_TRY(joinCamp(index, output));
    HLOC_TRY(measure(index, 1, time));
    return time < kShortMilliseconds ? measure(index, kRepeats, time)
                                     : Status();
  }

  Status joinCamp(size_t index, void *output) {
    for (Camp &camp : camps) {
      auto found = comparer.compare(camp.answer, output, outputSize / type.size,
                                    type.type, difference);
      HLOC_TRY(found);
      if (found->gap <= type.tolerance * found->largest) {
        camp.members.push_back(index);
        return {};
      }
    }
    Result<std::byte *> answer = answers.add(outputSize, "tuning");
    HLOC_TRY(answer);
    camps.push_back({*answer, {index}});
    return device.copy(*answer, output, outputSize, Direction::WithinDevice);
  }

  Status measure(size_t index, int repeats, float &time) {
    const DriverApi &driver = device.getDriver();
    auto record = [&](int event) {
      return device.check(
          driver.cuEventRecord(events[event].get(), device.getStream()),
          "record an event");
    };
    HLOC_TRY(record(0));
    for (int i = 0; i < repeats; ++i)
      HLOC_TRY(call.runCandidate(index, addresses.data()));
    HLOC_TRY(record(1));
    HLOC_TRY(device.synchronize());
    HLOC_TRY(device.check(
        driver.cuEventElapsedTime(&time, events[0].get(), events[1].get()),
        "time", site.call.name));
    time /= float(repeats);
    return {};
  }

  const CallSite &site;
  CudaDevice &device;
  Tunable &call;
  const FloatFormat &type;
  Storage storage, answers;
  Comparer comparer;
  /// Room for the comparer.
  void *difference = nullptr;
  Owned<CUevent, CUresult> events[2] = {{nullptr, nullptr}, {nullptr, nullptr}};
  std::vector<void *> addresses;
  size_t outputSize = 0;
  std::vector<Camp> camps;
  std::string discarded;
};

} // namespace

Result<Verdict> tune(const CallSite &site, Tunable &call,
                     std::span<const Candidate> candidates,
                     hloc_element_type type) {
  const FloatFormat *found =
      std::ranges::find(kFormats, type, &FloatFormat::type);
  if (found == std::end(kFormats))
    return failUnknownCall(site.call);
  return Tuner(site, call, *found).run(candidates);
}

} // namespace hloc::runtime
