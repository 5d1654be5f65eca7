#include "tools/cli/debug/Watches.h"

#include "tools/cli/arrays/Elements.h"

#include "absl/strings/str_join.h"

#include <ranges>

namespace hloc::cli {

absl::Status Watches::addSink(const SinkOptions &settings) {
  Result<Sink> sink = Sink::create(settings);
  if (!sink)
    return sink.error().code() == HLOC_ERROR_INVALID_ARGUMENT
               ? misuse(sink.error().message())
               : fault(sink.error().message());
  handles.push_back(sinks.emplace_back(std::move(*sink)).get());
  return absl::OkStatus();
}

absl::Status Watches::attach(const Session &session, RunOptions &run,
                             std::ostream &notes) {
  if (options.watches.empty() && !options.findNan)
    return absl::OkStatus();
  for (const std::string &url : options.debugUrls) {
    SinkOptions settings;
    settings.url = url.c_str();
    settings.max_bytes = options.debugLimit.bytes;
    HLOC_RETURN_IF_ERROR(addSink(settings));
  }
  SinkOptions own;
  own.state = this;
  own.callback = [](void *self, const hloc_record *record) {
    if (record->debug_op == HLOC_DEBUG_FIND_NAN)
      static_cast<Watches *>(self)->noteFinding(*record);
    else
      static_cast<Watches *>(self)->print(*record);
  };
  HLOC_RETURN_IF_ERROR(addSink(own));

  for (const Watch &watch : options.watches)
    watches.push_back({sizeof(hloc_watch), watch.debugOps, watch.glob.c_str(),
                       std::max<size_t>(options.debugUrls.size(), 1),
                       handles.data()});
  if (options.findNan)
    watches.push_back({sizeof(hloc_watch), HLOC_DEBUG_FIND_NAN, "*",
                       handles.size(), handles.data()});
  if (options.findNan && hloc_session_probe(session.get(), run.entry, 0) &&
      !hloc_session_probes_all(session.get(), run.entry))
    notes << "warning: --find-nan sees only the tensors that have probes; "
             "compile with --probe '*' to see all\n";
  run.num_watches = watches.size();
  run.watches = watches.data();
  return absl::OkStatus();
}

void Watches::print(const hloc_record &record) {
  if (!out)
    return;
  if (options.json) {
    jsonRecords.emplace_back(record.json);
    return;
  }
  const hloc_probe_info &tensor = *record.tensor;
  Array values = {.type = tensor.element_type,
                  .elementSize = hloc_element_type_size(tensor.element_type)};
  if (record.data)
    values.bytes.view = {static_cast<const char *>(record.data), tensor.size};
  *out << describeRecord(*Record::parse(record.json), previewElements(values));
}

void Watches::noteFinding(const hloc_record &record) {
  Record finding = *Record::parse(record.json);
  bool isConstant = record.cause == HLOC_CAUSE_CONSTANT;
  // What follows, such as a variable in the next run, may be its consequence.
  if (!findings.contains(HLOC_CAUSE_OP) && !findings.contains(record.cause) &&
      (!isConstant || record.summary.nan_count != 0))
    findings[record.cause] = finding;
  if (!firstOwn && record.cause == HLOC_CAUSE_OP && isUsersOwn(finding))
    firstOwn = finding;
  if (finding.fields["reached"].items.empty())
    return;
  if (!culprits.empty() &&
      culprits.begin()->second.fields["run"].getInteger() != record.run) {
    // A constant that every run returns must not hide a later fault.
    if (isConstant || culprits.begin()->first != HLOC_CAUSE_CONSTANT)
      return;
    culprits.clear();
  }
  culprits.emplace(record.cause, std::move(finding));
}

std::string Watches::describeFindings() const {
  constexpr size_t kMaxCulprits = 3;
  std::string text, harmless;
  for (const auto &[cause, record] : culprits | std::views::take(kMaxCulprits))
    text += describeFinding(record);
  if (culprits.size() > kMaxCulprits)
    text +=
        concat(culprits.size() - kMaxCulprits, " more reached other outputs\n");
  if (!culprits.empty() && culprits.begin()->first == HLOC_CAUSE_CONSTANT &&
      findings.contains(HLOC_CAUSE_OP))
    return text + "that may be the program's answer to a value that it hid\n" +
           describeCause(firstOwn.value_or(findings.at(HLOC_CAUSE_OP)),
                         "the op to suspect is ");
  for (const auto &[cause, record] : findings)
    if (record.fields["reached"].items.empty())
      (record.isHarmless() ? harmless : text) += describeFinding(record);
  if (text.empty() && !harmless.empty())
    text = "no NaN or infinity reached an output or a variable\n";
  else if (options.findNan && !findings.contains(HLOC_CAUSE_OP) &&
           !culprits.contains(HLOC_CAUSE_OP))
    text += "no op made NaN or infinity\n";
  return text + harmless;
}

void Watches::checkSinks(std::ostream &notes) {
  for (Sink &sink : sinks)
    if (Status status = sink.check(); !status.ok())
      notes << "warning: " << status.message() << "\n";
}

std::string Watches::report() const {
  // Findings go to rank 0.
  if (options.rank != 0 && jsonRecords.empty())
    return "";
  if (!options.json)
    return describeFindings();
  auto getLine = [&](hloc_nan_cause cause) {
    return findings.contains(cause) ? findings.at(cause).line : "null";
  };
  std::vector<std::string> members;
  if (options.findNan && options.rank == 0)
    members.push_back("\"first_nonfinite\": " +
                      getLine(findings.contains(HLOC_CAUSE_OP)
                                  ? HLOC_CAUSE_OP
                                  : HLOC_CAUSE_INPUT));
  if (!culprits.empty())
    members.push_back("\"reached_output\": " + culprits.begin()->second.line);
  if (findings.contains(HLOC_CAUSE_INPUT))
    members.push_back("\"nonfinite_input\": " + getLine(HLOC_CAUSE_INPUT));
  if (findings.contains(HLOC_CAUSE_CONSTANT))
    members.push_back("\"nan_from_constant\": " + getLine(HLOC_CAUSE_CONSTANT));
  if (!options.watches.empty() && options.debugUrls.empty())
    members.push_back(
        concat("\"records\": [", absl::StrJoin(jsonRecords, ",\n"), "]"));
  return concat("{", absl::StrJoin(members, ", "), "}\n");
}

} // namespace hloc::cli
