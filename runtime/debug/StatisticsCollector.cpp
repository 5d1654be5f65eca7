#include "runtime/debug/StatisticsCollector.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace hloc::runtime {

StatisticsCollector::StatisticsCollector(SessionState &state,
                                         const hloc_abi_debug_target &target)
    : state(state), devices(state.devices),
      programs(target.statistics, target.num_statistics),
      loaded(programs.size()), deviceBuffers(devices.getAll().size()) {}

Status StatisticsCollector::prepare(const hloc_abi_debug_entry &entry) {
  Result<Arenas> arenas = state.reserveArenas(programs);
  HLOC_TRY(arenas);
  std::vector<size_t> largest(deviceBuffers.size());
  for (const auto &site : std::span(entry.sites, entry.num_sites)) {
    const hloc_abi_buffer &buffer = entry.probed->buffers[site.buffer];
    size_t &size = largest[devices.getLogical(buffer.device).index];
    if (needsCopies())
      size = std::max<size_t>(size, buffer.size);
    for (int64_t index : {site.nan_count_program, site.summary_program}) {
      if (index < 0 || loaded[index])
        continue;
      loaded[index] = std::make_unique<LoadedProgram>(state, programs[index]);
      HLOC_TRY(loaded[index]->prepare(*arenas));
    }
  }
  for (const auto &bound : devices.getAll()) {
    DeviceBuffers &own = deviceBuffers[bound->index];
    own.fetched = std::vector<Reading>(kNumSlots * HLOC_NUM_READINGS);
    size_t size = own.fetched.size() * sizeof(Reading);
    auto copy = devices.reserve(*bound, largest[bound->index], "a probe",
                                /*isCleared=*/true);
    HLOC_TRY(copy);
    auto readings = devices.reserve(*bound, size, "the readings of probes");
    HLOC_TRY(readings);
    own.copy = *copy;
    own.readings = reinterpret_cast<Reading *>(*readings);
    // The programs leave gaps, which are fetched too.
    HLOC_TRY(devices.copy({bound.get(), own.readings},
                          {nullptr, own.fetched.data()}, size));
  }
  return {};
}

Result<Place> StatisticsCollector::copy(Place tensor, size_t size) {
  if (!needsCopies())
    return tensor;
  Place place = {tensor.on, deviceBuffers[tensor.on->index].copy};
  HLOC_TRY(devices.copy(place, tensor, size));
  return place;
}

Status StatisticsCollector::measure(int64_t index, Place copy, int64_t count,
                                    size_t slot) {
  DeviceBuffers &own = deviceBuffers[copy.on->index];
  own.numFilled = slot + 1;
  LoadedProgram &program = *loaded[index];
  std::span buffers = program.getBuffers();
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (buffers[i].kind == HLOC_BUFFER_INPUT)
      program.setAddress(i, const_cast<void *>(copy.address));
    else if (buffers[i].kind == HLOC_BUFFER_OUTPUT)
      program.setAddress(
          i, &own.readings[slot * HLOC_NUM_READINGS + buffers[i].place]);
  }
  hloc_buffer input = {.rank = 1, .dims = &count};
  program.chooseSizes({&input, 1});
  // Its addresses change every time, so it is not a run to be replayed.
  Observer stepByStep;
  return program.run(&stepByStep);
}

Status StatisticsCollector::fetch() {
  for (const auto &bound : devices.getAll()) {
    DeviceBuffers &own = deviceBuffers[bound->index];
    HLOC_TRY(devices.copy(
        {nullptr, own.fetched.data()}, {bound.get(), own.readings},
        std::exchange(own.numFilled, 0) * HLOC_NUM_READINGS * sizeof(Reading)));
  }
  return devices.waitForCopies();
}

int64_t StatisticsCollector::getNanCount(const BoundDevice &on,
                                         size_t slot) const {
  return static_cast<int64_t>(
      deviceBuffers[on.index].fetched[slot * HLOC_NUM_READINGS].value);
}

hloc_summary StatisticsCollector::getSummary(const BoundDevice &on, size_t slot,
                                             int64_t count,
                                             int64_t capacity) const {
  const Reading *read =
      &deviceBuffers[on.index].fetched[slot * HLOC_NUM_READINGS];
  auto getCount = [&](hloc_abi_reading which) {
    return static_cast<int64_t>(read[which].value);
  };
  hloc_summary summary = getEmptySummary();
  summary.nan_count = getCount(HLOC_READING_NANS);
  summary.positive_inf_count = getCount(HLOC_READING_POSITIVE_INFINITIES);
  summary.negative_inf_count = getCount(HLOC_READING_NEGATIVE_INFINITIES);
  summary.zero_count = getCount(HLOC_READING_ZEROS);
  auto finite = static_cast<double>(count - summary.nan_count -
                                    summary.positive_inf_count -
                                    summary.negative_inf_count);
  if (finite == 0)
    return summary;
  summary.min = read[HLOC_READING_MINIMUM].value;
  summary.max = read[HLOC_READING_MAXIMUM].value;
  summary.mean = read[HLOC_READING_SCALED_SUM].value /
                 (finite * HLOC_ABI_SUM_SCALE(capacity));
  summary.variance = read[HLOC_READING_SQUARED_DEVIATIONS].value / finite;
  return summary;
}

hloc_summary getEmptySummary() { return {0, 0, 0, 0, NAN, NAN, NAN, NAN}; }

} // namespace hloc::runtime
