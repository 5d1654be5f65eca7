#include "runtime/debug/NanTracer.h"

#include "runtime/debug/NanCause.h"
#include "runtime/debug/RecordJson.h"
#include "runtime/debug/Sink.h"
#include "support/QuoteJson.h"

#include <algorithm>
#include <tuple>

namespace hloc::runtime {

std::shared_ptr<NanTracer::Finding> NanTracer::findSource(size_t number) const {
  const hloc_abi_probe &probe = table.probes[number];
  std::shared_ptr<Finding> source;
  std::tuple<bool, int64_t> best = {false, -1};
  for (int64_t operand : std::span(probe.operands, probe.num_operands)) {
    const State &state = states[operand];
    if (countNonFinite(latest[operand]) == 0)
      continue;
    // Of the branches and the trips, it has the value of the last that ran.
    std::tuple<bool, int64_t> rank = {
        latest[operand].nan_count && latest[number].nan_count,
        probe.origin == HLOC_ORIGIN_PASSED_ON
            ? state.time
            : state.culprit &&
                  state.culprit->record.cause != HLOC_CAUSE_CONSTANT};
    if (rank > best) {
      best = rank;
      source = state.culprit;
    }
  }
  return source;
}

std::shared_ptr<NanTracer::Finding>
NanTracer::capture(size_t number, int64_t cause,
                   const hloc_record &moment) const {
  const hloc_abi_probe &probe = table.probes[number];
  auto finding = std::make_shared<Finding>(
      Finding{number,
              moment,
              {moment.iterations, moment.iterations + moment.num_iterations},
              std::vector<Snapshot>(probe.num_operands + 1),
              time});
  for (size_t i = 0; i < finding->tensors.size(); ++i) {
    size_t seen = i == 0 ? number : probe.operands[i - 1];
    const hloc_probe_info &info = infos[seen];
    Snapshot &snapshot = finding->tensors[i];
    snapshot = {info, {info.dims, info.dims + info.rank}, latest[seen]};
    snapshot.info.dims = snapshot.dims.data();
  }
  hloc_record &record = finding->record;
  record.debug_op = HLOC_DEBUG_FIND_NAN;
  record.cause = cause;
  record.step = time;
  record.tensor = &finding->tensors[0].info;
  record.iterations = finding->iterations.data();
  record.num_operands = probe.num_operands;
  return finding;
}

void NanTracer::keep(const std::shared_ptr<Finding> &finding) {
  if (finding->isKept)
    return;
  finding->isKept = true;
  kept.insert(std::ranges::upper_bound(kept, finding->time, {}, &Finding::time),
              finding);
}

void NanTracer::see(size_t number, const hloc_record &moment) {
  const hloc_abi_probe &probe = table.probes[number];
  State &state = states[number];
  ++time;
  std::shared_ptr<Finding> culprit;
  if (countNonFinite(latest[number]) != 0) {
    culprit = findSource(number);
    if (int64_t cause = findNanCause(number, table.probes, latest)) {
      std::shared_ptr<Finding> own = capture(number, cause, moment);
      if (!(state.causes >> cause & 1))
        keep(own);
      state.causes |= 1u << cause;
      // The NaN of inf - inf began where an op overflowed.
      if (cause != HLOC_CAUSE_OP || !culprit ||
          culprit->record.cause != HLOC_CAUSE_OP)
        culprit = own;
    } else if (!culprit &&
               (probe.origin == HLOC_ORIGIN_COMPUTED || isResult(probe))) {
      culprit = capture(number, HLOC_CAUSE_CONSTANT, moment);
    }
  }
  if (culprit && isResult(probe)) {
    culprit->reached.append(culprit->reached.empty() ? "" : ", ")
        .append(quoteJson(probe.tensor.name));
    keep(culprit);
  }
  state.culprit = std::move(culprit);
  state.time = time;
}

void NanTracer::report(const Route &route) const {
  // A run that failed has no outputs.
  bool isTraced = route.isTraced && states[table.results.back()].time != 0;
  // A solver that meets NaN may hide it, and return its fill value.
  bool wantsHidden = false;
  for (const std::shared_ptr<Finding> &finding : kept)
    wantsHidden |= finding->record.cause == HLOC_CAUSE_CONSTANT &&
                   !finding->reached.empty();
  uint32_t causesSent = 0;
  for (const std::shared_ptr<Finding> &finding : kept) {
    hloc_record record = finding->record;
    bool isFirst =
        (route.debugOps[finding->probe] & HLOC_DEBUG_FIND_NAN) &&
        !(causesSent >> record.cause & 1) &&
        (record.cause != HLOC_CAUSE_CONSTANT || record.summary.nan_count);
    bool matters = !finding->reached.empty() ||
                   (wantsHidden && record.cause == HLOC_CAUSE_OP);
    if (!isFirst && !(isTraced && matters))
      continue;
    causesSent |= uint32_t(isFirst) << record.cause;
    std::vector<const hloc_probe_info *> operands(record.num_operands);
    std::vector<const hloc_summary *> summaries(record.num_operands);
    for (size_t i = 0; i < operands.size(); ++i) {
      operands[i] = &finding->tensors[i + 1].info;
      summaries[i] = &finding->tensors[i + 1].summary;
    }
    record.operands = operands.data();
    record.operand_summaries = summaries.data();
    std::string members = describePlaceInGraph(table, finding->probe);
    members.append(", \"reached\": ").append(isTraced ? "[" : "null");
    if (isTraced)
      members.append(finding->reached).append("]");
    route.sink->send(record, members);
  }
}

} // namespace hloc::runtime
