// Prepares the records of a dump for the page of `hloc explain`.

#include "support/QuoteJson.h"
#include "tools/cli/arrays/Elements.h"
#include "tools/cli/arrays/Numbers.h"
#include "tools/cli/debug/Dump.h"

#include "absl/strings/str_join.h"

#include <cmath>
#include <map>

namespace hloc::cli {
namespace {

using runtime::Json;

/// Where what is not finite in one record came from, and whether it got out.
struct Trace {
  int64_t numNonFinite = 0;
  bool hasNan = false;
  /// Whether it is of a constant, as a mask or a fill value is.
  bool isMeant = false;
  bool reachesOutput = false;
  /// Null if it began here.
  Trace *source = nullptr;
  bool isConstant = false;
};

absl::StatusOr<Trace> measure(const Dump &dump, const Record &record) {
  const Json &fields = record.fields;
  Trace trace = {record.countNonFinite(),
                 fields["nan_count"].getInteger().value_or(0) != 0};
  trace.isConstant = fields["origin"].text == "constants";
  trace.isMeant = trace.isConstant || fields["cause"].text == "constant";
  if (record.getDebugOp() != "identity")
    return trace;
  absl::StatusOr<Array> value = dump.load(record);
  HLOC_RETURN_IF_ERROR(value);
  trace.numNonFinite = countNonFinite(*value);
  for (size_t i = 0; trace.numNonFinite && i < countElements(*value); ++i) {
    std::complex<double> number = getNumber(*value, i);
    trace.hasNan |= std::isnan(number.real()) || std::isnan(number.imag());
  }
  return trace;
}

/// By the rules of --find-nan. A trace for each record.
absl::StatusOr<std::vector<Trace>> traceRecords(const Dump &dump) {
  std::vector<Trace> traces(dump.records.size());
  std::map<std::string, Trace *> latest;
  for (size_t i = 0; i < traces.size(); ++i) {
    const Record &record = dump.records[i];
    absl::StatusOr<Trace> measured = measure(dump, record);
    HLOC_RETURN_IF_ERROR(measured);
    Trace &trace = traces[i] = *measured;
    if (record.getDebugOp() == "find_nan") {
      trace.reachesOutput = !record.fields["reached"].items.empty();
      continue;
    }
    auto getLatest = [&](const Json &id) -> Trace *& {
      return latest[concat(record.getDebugOp(), " ",
                           record.fields["shard"].text, " ", id.text)];
    };
    auto rank = [&](const Trace *source) {
      return std::tuple(source->hasNan && trace.hasNan, !source->isMeant,
                        source);
    };
    for (const Json &ids : record.fields["sources"].items)
      for (const Json &id : ids.items)
        if (Trace *source = getLatest(id);
            trace.numNonFinite && source && source->numNonFinite &&
            (!trace.source || rank(source) > rank(trace.source)))
          trace.source = source;
    // The op is the cause if it made NaN of a mask, or took from a constant.
    if (Trace *source = trace.source) {
      bool makesNan = trace.hasNan && !source->hasNan;
      trace.isMeant = source->isMeant && !makesNan;
      if (source->isConstant || (source->isMeant && makesNan))
        trace.source = nullptr;
    } else if (record.fields["origin"].text == "passed_on") {
      // A constant has no record unless an op has made it.
      trace.isMeant = true;
    }
    getLatest(record.fields["id"]) = &trace;
    if (trace.numNonFinite && !record.fields["outputs"].items.empty())
      for (Trace *step = &trace; step && !step->reachesOutput;
           step = step->source)
        step->reachesOutput = true;
  }
  // All that has the same cause is as harmful.
  for (Trace &trace : traces)
    trace.reachesOutput |= trace.source && trace.source->reachesOutput;
  return traces;
}

} // namespace

absl::StatusOr<std::string> condenseDump(const std::string &folder,
                                         std::ostream &notes) {
  // Of a tensor's records, again of those that are not finite, and again of
  // those that reach an output.
  constexpr int kMaxShown = 8;
  absl::StatusOr<Dump> dump = Dump::read(folder, notes);
  HLOC_RETURN_IF_ERROR(dump);
  absl::StatusOr<std::vector<Trace>> traces = traceRecords(*dump);
  HLOC_RETURN_IF_ERROR(traces);
  std::map<std::tuple<std::string, bool, bool>, int> counts;
  std::vector<std::string> rows;
  // What a run leaves in the variables is no new cause in the next.
  auto getRun = [](const Record &record) {
    return record.fields["run"].getInteger().value_or(0);
  };
  int64_t spoiledRun = INT64_MAX;
  for (size_t i = 0; i < traces->size(); ++i)
    if ((*traces)[i].reachesOutput && !(*traces)[i].isMeant)
      spoiledRun = std::min(spoiledRun, getRun(dump->records[i]));
  for (size_t i = 0; i < traces->size(); ++i) {
    const Record &record = dump->records[i];
    const Json &fields = record.fields;
    const Trace &trace = (*traces)[i];
    if (++counts[{spellTensorName(fields), trace.numNonFinite != 0,
                  trace.reachesOutput}] > kMaxShown &&
        record.getDebugOp() != "find_nan")
      continue;
    std::string result = record.getDebugOp() == "nan_count"
                             ? spell(fields["nan_count"])
                             : spellSummary(fields);
    if (record.getDebugOp() == "identity") {
      absl::StatusOr<Array> value = dump->load(record);
      HLOC_RETURN_IF_ERROR(value);
      result = previewElements(*value);
    }
    rows.push_back(concat(
        "{\"name\": ", quoteJson(fields["name"].text),
        ", \"occurrence\": ", fields["occurrence"].getInteger().value_or(0),
        ", \"moment\": ", quoteJson(spellMoment(record)), ", \"debug_op\": ",
        quoteJson(record.getDebugOp()), ", \"nonfinite\": ", trace.numNonFinite,
        ", \"reaches\": ", int(trace.reachesOutput), ", \"is_meant\": ",
        int(trace.isMeant), ", \"is_masked\": ", int(record.isHarmless()),
        ", \"is_cause\": ", int(!trace.source && getRun(record) <= spoiledRun),
        ", \"result\": ", quoteJson(result), "}"));
  }
  return concat("[", absl::StrJoin(rows, ","), "]");
}

} // namespace hloc::cli
