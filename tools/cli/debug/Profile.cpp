#include "tools/cli/debug/Profile.h"

#include "support/QuoteJson.h"
#include "tools/cli/io/Files.h"

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

#include <algorithm>
#include <cmath>

namespace hloc::cli {

using runtime::Json;

constexpr int64_t kProfileVersion = 1;
/// A long loop would make a trace that no viewer opens.
constexpr size_t kMaxEvents = 100'000;

void Profile::attach(hloc_run_options &options) {
  options.step_state = this;
  options.on_step = [](void *self, const hloc_step *step) {
    static_cast<Profile *>(self)->add(*step);
  };
}

void Profile::add(const hloc_step &step) {
  auto [known, isNew] = numbers.try_emplace(
      {step.kind, step.name, step.location, step.kernel, step.device},
      accounts.size());
  if (isNew)
    accounts.push_back({known->first});
  Account &account = accounts[known->second];
  ++account.calls;
  account.nanoseconds.resize(numRuns + 1);
  account.nanoseconds.back() += step.duration_ns;
  elapsed += step.duration_ns;
  if (events.size() < kMaxEvents)
    events.push_back({known->second, step.start_ns, step.duration_ns});
}

void Profile::endRun() {
  ++numRuns;
  if (elapsed < fastest)
    fastestEvents = events;
  fastest = std::min(fastest, std::exchange(elapsed, 0));
  events.clear();
}

std::vector<Profile::Total> Profile::getTotals() const {
  std::vector<Total> totals;
  for (const Account &account : accounts) {
    std::vector<int64_t> times = account.nanoseconds;
    times.resize(numRuns);
    std::ranges::sort(times);
    totals.push_back(
        {&account.key,
         static_cast<double>(account.calls) / static_cast<double>(numRuns),
         static_cast<double>(times[numRuns / 2]) / 1e3});
  }
  std::ranges::stable_sort(totals, std::greater(), &Total::microseconds);
  return totals;
}

std::string Profile::toTable() const {
  std::vector<Total> totals = getTotals();
  double sum = 0;
  for (const Total &total : totals)
    sum += total.microseconds;
  std::vector<Row> rows = {{"us", "%", "calls", "device", "step", "source"}};
  for (const auto &[key, calls, microseconds] : totals) {
    const auto &[kind, name, location, kernel, device] = *key;
    rows.push_back({absl::StrFormat("%.2f", microseconds),
                    absl::StrFormat("%.1f", sum ? 100 * microseconds / sum : 0),
                    concat(calls), device, kernel.empty() ? kind : kernel,
                    sanitize(name), sanitize(location)});
  }
  return absl::StrFormat("%.2f us in steps that were timed one by one, over %d "
                         "runs:\n%s",
                         sum, numRuns, alignColumns(rows, /*numRight=*/3));
}

static std::string spellRow(const StepKey &key, double calls,
                            double microseconds) {
  return absl::StrFormat(
      R"({"kind": %s, "name": %s, "location": %s, "kernel": %s, )"
      R"("device": %s, "calls": %.10g, "median_us": %.3f})",
      quoteJson(key.kind), quoteJson(key.name), quoteJson(key.location),
      quoteJson(key.kernel), quoteJson(key.device), calls, microseconds);
}

std::string Profile::toJson() const {
  std::vector<std::string> rows;
  for (const auto &[key, calls, microseconds] : getTotals())
    rows.push_back(spellRow(*key, calls, microseconds));
  return concat("[", absl::StrJoin(rows, ",\n"), "]");
}

std::string Profile::toTrace() const {
  std::map<std::string, size_t> tracks;
  std::vector<std::string> lines;
  for (const Event &event : fastestEvents) {
    const auto &[kind, name, location, kernel, device] =
        accounts[event.account].key;
    auto [track, isNew] = tracks.try_emplace(device, tracks.size() + 1);
    if (isNew)
      lines.push_back(absl::StrFormat(
          R"({"ph": "M", "name": "thread_name", "pid": 1, "tid": %d, )"
          R"("args": {"name": %s}})",
          track->second, quoteJson(device)));
    lines.push_back(absl::StrFormat(
        R"({"ph": "X", "name": %s, "cat": %s, "ts": %.3f, "dur": %.3f, )"
        R"("pid": 1, "tid": %d, "args": {"kernel": %s, "location": %s}})",
        quoteJson(name), quoteJson(kind),
        static_cast<double>(event.start) / 1e3,
        static_cast<double>(event.duration) / 1e3, track->second,
        quoteJson(kernel), quoteJson(location)));
  }
  return concat("{\"traceEvents\": [\n", absl::StrJoin(lines, ",\n"),
                "],\n\"displayTimeUnit\": \"ns\", \"otherData\": "
                "{\"hloc_profile_version\": ",
                kProfileVersion, ", \"profile\": ", toJson(), "}}\n");
}

absl::StatusOr<std::string> readProfile(const std::string &path) {
  absl::StatusOr<Bytes> file = readFile(path);
  HLOC_RETURN_IF_ERROR(file);
  Json trace = Json::parse(file->view).value_or(Json());
  const Json &data = trace["otherData"];
  std::optional<int64_t> version = data["hloc_profile_version"].getInteger();
  if (!version)
    return fault("'", path, "' is not a trace from `hloc bench --trace FILE`");
  if (*version > kProfileVersion)
    return fault("the profile in '", path, "' has version ", *version,
                 ", but this tool reads up to ", kProfileVersion,
                 "; upgrade it");
  auto getNumber = [](const Json &value) {
    double number = std::strtod(value.text.c_str(), nullptr);
    return std::isfinite(number) ? number : 0;
  };
  std::vector<std::string> rows;
  for (const Json &row : data["profile"].items)
    rows.push_back(
        spellRow({row["kind"].text, row["name"].text, row["location"].text,
                  row["kernel"].text, row["device"].text},
                 getNumber(row["calls"]), getNumber(row["median_us"])));
  return concat("[", absl::StrJoin(rows, ","), "]");
}

} // namespace hloc::cli
