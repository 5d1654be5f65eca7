#include "tools/cli/debug/Record.h"

#include "runtime/debug/RecordJson.h"
#include "support/LibraryPaths.h"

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
  std::string shard = spell(record.fields["shard"]);
  return concat("run ", spell(record.fields["run"]),
                shard.empty() ? "" : " of device ", shard,
                trips.empty() ? "" : ", iteration ", trips);
}

bool isUsersOwn(const Record &record) {
  const std::string &location = record.fields["location"].text;
  const std::vector<Json> &frames = record.fields["frames"].items;
  return !isLibraryPath(location) &&
         (frames.empty() || frames[0].text == location);
}

std::string spellOrigin(const Record &record) {
  std::string location = spell(record.fields["location"]);
  const std::vector<Json> &frames = record.fields["frames"].items;
  if (frames.empty() || isUsersOwn(record) || isLibraryPath(location))
    return location;
  return concat(location, " (in ", spell(frames[0]), ")");
}

std::string spellNames(std::span<const std::string> names) {
  constexpr size_t kShown = 3;
  std::string text;
  for (const std::string &name : names.first(std::min(kShown, names.size())))
    text += concat(text.empty() ? "'" : ", '", sanitize(name), "'");
  return names.size() > kShown
             ? concat(text, " and ", names.size() - kShown, " more")
             : text;
}

std::vector<std::string> getTexts(const Json &list) {
  std::vector<std::string> texts;
  for (const Json &item : list.items)
    texts.push_back(item.text);
  return texts;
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

static std::string spellCause(const Record &record, const char *lead) {
  const Json &fields = record.fields;
  std::string name = spellTensorName(fields), op = spell(fields["op"]);
  std::string count = concat(record.countNonFinite(), " non-finite element",
                             record.countNonFinite() == 1 ? "" : "s");
  if (fields["cause"].text == "input")
    return concat("the ", op, " '", name, "' is not finite: it has ", count);
  if (fields["cause"].text == "constant")
    return concat("'", name, "' took ",
                  getCount(fields, "nan_count") ? "NaN" : "infinity",
                  " from a constant, which may be deliberate: it has ", count);
  return concat(lead, "'", name, "': ", op, " made ", count,
                std::ranges::any_of(fields["operands"].items, hasNonFinite)
                    ? ", with NaN that its operands did not hold"
                    : " from finite operands");
}

static std::string spellWhere(const Record &record) {
  std::string origin = spellOrigin(record);
  return concat(origin.empty() ? "" : "at " + origin + ", ", "on ",
                spell(record.fields["device"]), ", in ", spellMoment(record));
}

std::string describeCause(const Record &record, const char *lead) {
  const Json &fields = record.fields;
  std::string text =
      concat(spellCause(record, lead), "\n  ", spellWhere(record), "\n  value ",
             spellTensorType(fields), ": ", spellSummary(fields), "\n");
  for (const Json &operand : fields["operands"].items)
    text += concat("  operand '", spellTensorName(operand), "' ",
                   spellTensorType(operand), ": ", spellSummary(operand), "\n");
  return text;
}

std::string describeFinding(const Record &record) {
  if (record.isHarmless())
    return concat("note: masked on the way: ", spellCause(record, ""), ", ",
                  spellWhere(record), "\n");
  std::vector<std::string> reached = getTexts(record.fields["reached"]);
  if (reached.empty())
    return describeCause(record, "the first op to go wrong is ");
  return concat("NaN or infinity reached ", spellNames(reached), "\n",
                describeCause(record, "the op to blame is "));
}

} // namespace hloc::cli
