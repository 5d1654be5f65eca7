#include "tools/gpusim/launcher/Stats.h"

#include "tools/gpusim/core/Text.h"

#include <algorithm>
#include <map>
#include <vector>

namespace hloc::gpusim {
namespace {

void append(std::string &list, const std::string &item) {
  list += concat(list.empty() ? "" : ", ", item);
}

std::string formatLibraryCalls(const ControlBlock &block) {
  std::map<std::string, uint64_t> counts;
  for (const Counter &counter : block.libraryCalls)
    if (counter.state == Counter::Named)
      counts[counter.key.name.data()] += counter.count;
  std::string calls;
  for (const auto &[name, count] : counts)
    append(calls, concat("\"", name, "\": ", count));
  return calls;
}

std::string formatDevices(const ControlBlock &block) {
  std::string devices;
  for (unsigned device = 0; device < kMaxGpus; ++device)
    if (block.devicesUsed >> device & 1)
      append(devices, concat(device));
  return devices;
}

std::string formatShape(const std::array<uint32_t, 3> &shape) {
  return concat("[", shape[0], ", ", shape[1], ", ", shape[2], "]");
}

std::string formatResources(const CounterKey &key) {
  uint32_t warps = (key.block[0] * key.block[1] * key.block[2] + 31) / 32;
  double occupancy = 32.0 * warps * key.residentBlocks / kMaxResidentThreads;
  auto ifKnown = [&](auto value) {
    return key.registers ? concat(value) : "null";
  };
  return concat("\"shared_bytes\": ", key.sharedBytes,
                ", \"registers\": ", ifKnown(key.registers),
                ", \"resident_blocks\": ", ifKnown(key.residentBlocks),
                ", \"occupancy\": ", ifKnown(occupancy));
}

/// In the order of their first launches. A PTX name needs no escaping.
std::string formatKernels(const ControlBlock &block) {
  struct Total {
    CounterKey key;
    uint64_t launches = 0;
    KernelCounts<uint64_t> counts;
  };
  std::vector<Total> totals;
  for (const Counter &counter : block.kernels) {
    if (counter.state != Counter::Named)
      continue;
    auto total = std::ranges::find(totals, counter.key, &Total::key);
    if (total == totals.end())
      total = totals.insert(total, {counter.key, 0, {}});
    total->launches += counter.count;
    total->counts.add(counter.counts);
  }
  std::string kernels;
  for (const auto &[key, launches, counts] : totals) {
    std::string fields = concat(
        "\"name\": \"", key.name.data(), "\", \"device\": ", key.device,
        ", \"launches\": ", launches, ", \"grid\": ", formatShape(key.grid),
        ", \"block\": ", formatShape(key.block));
    for (size_t i = 0; i < counts.costs.size(); ++i)
      append(fields, concat("\"", kCostNames[i], "\": ", counts.costs[i]));
    append(kernels,
           concat("{", fields, ", \"longest_thread\": ", counts.longestThread,
                  ", ", formatResources(key), "}"));
  }
  return kernels;
}

} // namespace

std::string formatStats(const ControlBlock &block) {
  std::string fields =
      concat("\"version\": 1, \"launches\": ", block.launches.load(),
             ", \"library_calls\": {", formatLibraryCalls(block),
             "}, \"devices_used\": [", formatDevices(block), "]");
  for (size_t i = 0; i < block.hostCalls.size(); ++i)
    append(fields,
           concat("\"", kHostCallNames[i], "\": ", block.hostCalls[i].load()));
  return concat("{", fields, ", \"kernels\": [", formatKernels(block), "]}\n");
}

} // namespace hloc::gpusim
