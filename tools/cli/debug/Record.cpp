#include "tools/cli/debug/Record.h"

#include "runtime/debug/RecordJson.h"

#include <cstdlib>

namespace hloc::cli {

using runtime::Json;

static int64_t getCount(const Json &fields, const char *key) {
  return fields[key].getInteger().value_or(0);
}

absl::StatusOr<Record> Record::parse(std::string_view line) {
  std::optional<Json> fields = Json::parse(line);
  if (!fields || !line.ends_with('}') || line.find('\n') != line.npos ||
      !(*fields)["version"].getInteger())
    return fault("this is not a record of a probe");
  if (int64_t version = getCount(*fields, "version");
      version > runtime::kRecordVersion)
    return fault("the record has version ", version,
                 ", but this tool reads up to ", runtime::kRecordVersion,
                 "; upgrade it");
  for (const char *key : {"name", "debug_op", "type"})
    if ((*fields)[key].kind != Json::Kind::String)
      return fault("the record has no \"", key, "\"");
  for (const char *key : {"shape", "iterations"})
    if (!(*fields)[key].getIntegers())
      return fault("the record has no \"", key, "\"");
  return Record{std::string(line), std::move(*fields)};
}

static bool hasNonFinite(const Json &summary) {
  return getCount(summary, "nan_count") ||
         getCount(summary, "positive_inf_count") ||
         getCount(summary, "negative_inf_count");
}

int64_t Record::countNonFinite() const {
  uint64_t count = 0;
  for (const char *key :
       {"nan_count", "positive_inf_count", "negative_inf_count"})
    count += getCount(fields, key);
  return static_cast<int64_t>(count);
}

std::string spellTensorName(const Json &tensor) {
  int64_t occurrence = getCount(tensor, "occurrence");
  return spell(tensor["name"]) + (occurrence ? concat("#", occurrence) : "");
}

std::string spellMoment(const Record &record) {
  std::string trips = spell(record.fields["iterations"], ".");
  return concat("run ", spell(record.fields["run"]),
                trips.empty() ? "" : ", iteration ", trips);
}

std::string spellSummary(const Json &summary) {
  std::string text = concat(getCount(summary, "nan_count"), " NaN, ",
                            getCount(summary, "positive_inf_count"), " +inf, ",
                            getCount(summary, "negative_inf_count"), " -inf, ",
                            getCount(summary, "zero_count"), " zero");
  for (const char *key : {"min", "max", "mean", "variance"})
    if (summary[key].kind == Json::Kind::Number)
      text += concat(", ", key, " ",
                     std::strtod(summary[key].text.c_str(), nullptr));
  return text;
}

std::string describeRecord(const Record &record, const std::string &values) {
  const Json &fields = record.fields;
  const std::string &op = record.getDebugOp();
  std::string location = spell(fields["location"]);
  return concat(spellMoment(record), "  ", spellTensorName(fields), "  ",
                spellTensorType(fields), " on ", spell(fields["device"]),
                location.empty() ? "" : "  ", location, "  ", sanitize(op),
                ": ",
                op == "identity"    ? values
                : op == "nan_count" ? spell(fields["nan_count"])
                                    : spellSummary(fields),
                "\n");
}

std::string describeFinding(const Record &record) {
  const Json &fields = record.fields;
  const std::vector<Json> &operands = fields["operands"].items;
  std::string name = spellTensorName(fields), op = spell(fields["op"]);
  std::string count = concat(record.countNonFinite(), " non-finite element",
                             record.countNonFinite() == 1 ? "" : "s");
  std::string text;
  if (fields["cause"].text == "input")
    text = concat("the ", op, " '", name, "' is not finite: it has ", count);
  else if (fields["cause"].text == "constant")
    text = concat("'", name,
                  "' took NaN from a constant, which may be "
                  "deliberate: it has ",
                  count);
  else
    text = concat("the first op to go wrong is '", name, "': ", op, " made ",
                  count,
                  std::ranges::any_of(operands, hasNonFinite)
                      ? ", with NaN that its operands did not hold"
                      : " from finite operands");
  std::string location = spell(fields["location"]);
  text += concat("\n  ", location.empty() ? "" : "at " + location + ", ", "on ",
                 spell(fields["device"]), ", in ", spellMoment(record),
                 "\n  value ", spellTensorType(fields), ": ",
                 spellSummary(fields), "\n");
  for (const Json &operand : operands)
    text += concat("  operand '", spellTensorName(operand), "' ",
                   spellTensorType(operand), ": ", spellSummary(operand), "\n");
  return text;
}

} // namespace hloc::cli
