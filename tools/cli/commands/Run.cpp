#include "tools/cli/commands/Run.h"

#include "hloc/sharding.h"
#include "runtime/formats/Checkpoint.h"
#include "support/Shard.h"
#include "tools/cli/arrays/Comparison.h"
#include "tools/cli/arrays/Elements.h"
#include "tools/cli/arrays/Outputs.h"
#include "tools/cli/commands/Checkpoints.h"
#include "tools/cli/debug/Profile.h"
#include "tools/cli/debug/Watches.h"
#include "tools/cli/io/Tables.h"

#include "absl/strings/str_format.h"

#include <algorithm>
#include <chrono>
#include <random>
#include <sstream>

namespace hloc::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kWarmUpTime = 150ms;
constexpr auto kMeasuringTime = 1s;
constexpr size_t kMinSamples = 3;
constexpr size_t kMaxSamples = 2'000'000;

struct Outcome {
  std::vector<Array> outputs;
  /// What its watches have left to print.
  std::string findings;
};

absl::Status check(const Status &status) {
  return status.ok() ? absl::OkStatus() : fault(status.message());
}

template <typename T>
absl::StatusOr<T> check(Result<T> result) {
  HLOC_RETURN_IF_ERROR(check(result.error()));
  return std::move(*result);
}

/// Where what the graph prints goes. Null drops it.
struct Printer {
  static void print(void *self, int32_t stream, const char *text, size_t size) {
    auto [out, errors] = *static_cast<Printer *>(self);
    if (std::ostream *to = stream == 1 ? out : errors)
      to->write(text, std::streamsize(size)).flush();
  }

  std::ostream *out = nullptr, *errors = nullptr;
};

/// 0 if none are given.
uint64_t toNanoseconds(std::optional<double> seconds) {
  return seconds ? uint64_t(std::clamp(*seconds * 1e9, 1.0, 1e18)) : 0;
}

absl::StatusOr<Session> openSession(const Job &job, const Options &options,
                                    Printer &printer, std::ostream &notes) {
  auto orNull = [](const std::string &text) {
    return text.empty() ? nullptr : text.c_str();
  };
  SessionOptions settings;
  settings.device = orNull(options.device);
  settings.device_map = orNull(options.deviceMap);
  settings.num_threads = options.threads;
  settings.redzones = options.exactBuffers ? HLOC_REDZONES_EXACT
                      : options.redzones   ? HLOC_REDZONES_GUARDED
                                           : 0;
  settings.distributed = options.distributed;
  settings.peer_timeout_ns = toNanoseconds(options.peerTimeout);
  settings.deterministic = options.deterministic;
  settings.has_seed = options.seed.has_value();
  settings.seed = options.seed.value_or(0);
  settings.no_autotune = options.noAutotune;
  settings.tuning_file = orNull(options.tuningFile);
  std::vector<const char *> plugins(options.plugins.size());
  std::ranges::transform(options.plugins, plugins.begin(),
                         [](const std::string &path) { return path.c_str(); });
  settings.num_plugins = plugins.size();
  settings.plugins = plugins.data();
  std::vector<hloc_handler> handlers;
  for (const auto &[name, symbol] : options.handlers)
    if (!symbol.empty())
      handlers.push_back({.struct_size = sizeof(hloc_handler),
                          .name = name.c_str(),
                          .symbol = symbol.c_str()});
  settings.num_handlers = handlers.size();
  settings.handlers = handlers.data();
  settings.print = Printer::print;
  settings.print_state = &printer;
  absl::StatusOr<Session> session = check(Session::create(job.model, settings));
  if (session.ok() && !options.loadVariables.empty())
    HLOC_RETURN_IF_ERROR(loadVariables(*session, job.model, options, notes));
  return session;
}

RunOptions getRunOptions(const Job &job) {
  RunOptions options;
  options.entry = job.entry;
  return options;
}

absl::StatusOr<size_t> findEntry(const Model &model, const std::string &name) {
  std::string names;
  for (size_t i = 0; i < model.numEntries(); ++i) {
    const char *known = hloc_model_entry_name(model.get(), i);
    if (name.empty() || name == known)
      return i;
    names += concat(i ? ", '" : "'", known, "'");
  }
  return fault("there is no entry point '", name, "'; the artifact has ",
               names);
}

absl::Status reportSolvers(Session &session, const Options &options,
                           std::ostream &notes) {
  auto failures = check(session.solverFailures());
  HLOC_RETURN_IF_ERROR(failures);
  if (failures->empty() || (options.rank != 0 && !options.checkSolvers))
    return absl::OkStatus();
  std::string text = failures->front().message;
  if (failures->size() > 1)
    text +=
        concat(" (the first of ", failures->size(), " matrices that failed)");
  if (options.checkSolvers)
    return fault(text);
  notes << "warning: " << text << "\n";
  return absl::OkStatus();
}

hloc_buffer getBuffer(const Array &array) {
  return rawBuffer(array.bytes.view.data(), array.bytes.view.size());
}

/// Only those that vary have a shape, so that the others are checked once.
std::vector<hloc_buffer> listInputs(const Job &job) {
  std::vector<hloc_buffer> inputs;
  for (const hloc_tensor_info &input : job.model.inputs(job.entry)) {
    const Array &array = job.inputs.at(input.position);
    inputs.push_back(input.dim_texts ? shaped(getBuffer(array), array.shape)
                                     : getBuffer(array));
  }
  return inputs;
}

/// A job's tensors in the memory of its devices, with every page touched.
struct ResidentTensors {
  absl::Status place(Session &session, const Job &job) {
    options = getRunOptions(job);
    std::vector<hloc_buffer> wholes = listInputs(job);
    auto shapes = check(job.model.outputShapes(wholes, job.entry));
    HLOC_RETURN_IF_ERROR(shapes);
    options.shards = hloc_model_num_devices(job.model.get()) > 1;
    size_t device = 0;
    for (size_t i = 0;
         auto *local = hloc_session_local(session.get(), i, &device); ++i) {
      size_t first = inputs.size(), number = 0;
      for (const hloc_tensor_info &input : job.model.inputs(job.entry)) {
        hloc_buffer &buffer = inputs.emplace_back(wholes[number++]);
        Shard shard({input.dims, input.rank},
                    hloc_element_type_size(input.element_type),
                    Cuts(input.cuts), int64_t(device));
        absl::StatusOr<Bytes> own =
            allocateBytes(input.cuts ? shard.getSize() : 0);
        HLOC_RETURN_IF_ERROR(own);
        if (input.cuts) {
          shard.take(const_cast<char *>(own->view.data()), buffer.data);
          buffer = rawBuffer(own->view.data(), own->view.size());
        }
        HLOC_RETURN_IF_ERROR(upload(local, buffer));
      }
      number = 0;
      for (const hloc_tensor_info &output : job.model.outputs(job.entry)) {
        size_t size = countElements((*shapes)[number++]) *
                      hloc_element_type_size(output.element_type);
        // An application would update a donated input in place.
        if (output.donated_input >= 0) {
          outputs.push_back(inputs[first + output.donated_input]);
          continue;
        }
        absl::StatusOr<Bytes> zeros = allocateBytes(
            output.cuts ? hloc_tensor_shard(&output, device, nullptr, nullptr)
                        : size);
        HLOC_RETURN_IF_ERROR(zeros);
        outputs.push_back(rawBuffer(zeros->view.data(), zeros->view.size()));
        HLOC_RETURN_IF_ERROR(upload(local, outputs.back()));
      }
    }
    return absl::OkStatus();
  }

  /// Points the buffer at a copy.
  absl::Status upload(hloc_session *session, hloc_buffer &buffer) {
    hloc_memory *block = nullptr;
    HLOC_RETURN_IF_ERROR(
        check(Status(hloc_memory_allocate(session, buffer.size, &block))));
    memory.emplace_back(block);
    void *host = std::exchange(buffer.data, hloc_memory_address(block));
    buffer.location = HLOC_LOCATION_DEVICE;
    return check(Status(hloc_memory_write(block, 0, host, buffer.size)));
  }

  RunOptions options;
  std::vector<detail::Handle<hloc_memory, hloc_memory_destroy>> memory;
  std::vector<hloc_buffer> inputs;
  std::vector<hloc_buffer> outputs;
};

/// The microseconds of each run, for at least `minCount` runs and `minTime`.
absl::StatusOr<std::vector<double>> timeRuns(Session &session,
                                             const ResidentTensors &tensors,
                                             size_t minCount,
                                             Clock::duration minTime) {
  std::vector<double> samples;
  Clock::time_point end = Clock::now(), deadline = end + minTime;
  while (samples.size() < minCount ||
         (end < deadline && samples.size() < kMaxSamples)) {
    Clock::time_point start = Clock::now();
    Status status =
        session.run(tensors.inputs, tensors.outputs, tensors.options);
    end = Clock::now();
    HLOC_RETURN_IF_ERROR(check(status));
    samples.push_back((end - start) / 1.0us);
  }
  return samples;
}

absl::StatusOr<Profile> profileRuns(Session &session,
                                    const ResidentTensors &tensors,
                                    const Options &options) {
  constexpr size_t kMaxRuns = 1000;
  Profile profile;
  RunOptions settings = tensors.options;
  profile.attach(settings);
  Clock::time_point deadline = Clock::now() + kMeasuringTime;
  size_t least = options.calls ? options.calls : kMinSamples;
  size_t most = options.calls ? options.calls : kMaxRuns;
  for (size_t i = 0; i < least || (i < most && Clock::now() < deadline); ++i) {
    HLOC_RETURN_IF_ERROR(
        check(session.run(tensors.inputs, tensors.outputs, settings)));
    profile.endRun();
  }
  if (!options.trace.empty()) {
    std::string trace = profile.toTrace();
    std::string_view piece = trace;
    HLOC_RETURN_IF_ERROR(writeFile(options.trace, {&piece, 1}));
  }
  return profile;
}

} // namespace

absl::StatusOr<Model> loadModel(const std::string &path) {
  return check(Model::load(path));
}

absl::StatusOr<Job> loadJob(const Options &options, std::ostream &notes) {
  absl::StatusOr<Model> model = loadModel(options.subject);
  HLOC_RETURN_IF_ERROR(model);
  absl::StatusOr<size_t> entry = findEntry(*model, options.entry);
  HLOC_RETURN_IF_ERROR(entry);
  auto inputs = readAllInputs(makeSignature(model->inputs(*entry)),
                              options.inputs, notes);
  HLOC_RETURN_IF_ERROR(inputs);
  return Job{std::move(*model), std::move(*inputs), *entry};
}

static absl::StatusOr<Outcome> execute(const Job &job, const Options &options,
                                       std::ostream &out, std::ostream &notes) {
  Printer printer = {options.json ? &notes : &out, &notes};
  absl::StatusOr<Session> session = openSession(job, options, printer, notes);
  HLOC_RETURN_IF_ERROR(session);
  // These fail, and had better do so before the runs.
  if (!options.saveVariables.empty() &&
      (hloc_model_num_variables(job.model.get()) == 0 ||
       runtime::Checkpoint::findSaveProblem(options.saveVariables.c_str())))
    HLOC_RETURN_IF_ERROR(check(session->saveVariables(options.saveVariables)));
  if (options.logPlacement && !options.deviceMap.empty())
    notes << "these GPUs are bound to others: " << options.deviceMap << "\n";
  else if (options.logPlacement && options.device.starts_with("gpu"))
    notes << "every GPU above is bound to " << session->device() << "\n";
  if (options.logAlgorithms)
    notes << session->algorithms();
  std::vector<hloc_buffer> inputs = listInputs(job), outputs;
  auto shapes = check(job.model.outputShapes(inputs, job.entry));
  HLOC_RETURN_IF_ERROR(shapes);
  absl::StatusOr<std::vector<Array>> results =
      options.rank != 0 ? std::vector<Array>()
                        : allocateOutputs(job.model.outputs(job.entry), *shapes,
                                          options.outputs, notes);
  HLOC_RETURN_IF_ERROR(results);

  for (const Array &result : *results)
    outputs.push_back(getBuffer(result));
  RunOptions settings = getRunOptions(job);
  settings.timeout_ns = toNanoseconds(options.timeout);
  Watches watches(options, &out);
  HLOC_RETURN_IF_ERROR(watches.attach(*session, settings, notes));
  absl::Status status;
  for (uint32_t i = 0; status.ok() && i < std::max(options.calls, 1u); ++i) {
    status = check(session->run(inputs, outputs, settings));
    if (status.ok())
      status = reportSolvers(*session, options, notes);
  }
  if (const char *log = options.logAlgorithms ? session->launchLog() : nullptr)
    notes << log;
  watches.checkSinks(notes);
  // What was seen may be why the run failed.
  if (!status.ok() && watches.hasFindings())
    out << watches.report();
  HLOC_RETURN_IF_ERROR(status);
  if (!options.saveVariables.empty())
    HLOC_RETURN_IF_ERROR(check(session->saveVariables(options.saveVariables)));

  shapes = check(session->outputShapes(job.model, job.entry));
  HLOC_RETURN_IF_ERROR(shapes);
  trimOutputs(*results, *shapes);
  return Outcome{std::move(*results), watches.report()};
}

/// Leaves no trace but its outputs.
static absl::StatusOr<Outcome> executeBaseline(const Job &job,
                                               Options options) {
  options.saveVariables.clear();
  options.checkSolvers = false;
  std::ostringstream unread;
  return execute(*job.baseline, options, unread, unread);
}

absl::StatusOr<std::string> runJob(const Job &job, const Options &given,
                                   std::ostream &out, std::ostream &notes) {
  Options options = given;
  // Both draw the same numbers. The baseline goes first, since the other run
  // may save its variables over those that both load.
  if (job.baseline && !options.seed)
    options.seed = std::random_device()();
  absl::StatusOr<Outcome> baseline =
      job.baseline ? executeBaseline(job, options) : Outcome();
  HLOC_RETURN_IF_ERROR(baseline);
  absl::StatusOr<Outcome> outcome = execute(job, options, out, notes);
  HLOC_RETURN_IF_ERROR(outcome);
  if (options.rank != 0)
    return outcome->findings;
  if (!options.outputs.empty())
    HLOC_RETURN_IF_ERROR(writeOutputs(options.outputs, outcome->outputs));
  if (job.baseline)
    return compareOutputs(outcome->outputs, baseline->outputs, options.json);
  std::string report;
  if (options.outputs.empty() && !options.json)
    for (const Array &result : outcome->outputs)
      report += concat(sanitize(result.name), ": ", spellType(result), " = ",
                       previewElements(result), "\n");
  return report + outcome->findings;
}

absl::StatusOr<std::string> benchJob(const Job &job, const Options &options,
                                     std::ostream &notes) {
  Printer silent;
  absl::StatusOr<Session> session = openSession(job, options, silent, notes);
  HLOC_RETURN_IF_ERROR(session);
  ResidentTensors tensors;
  HLOC_RETURN_IF_ERROR(tensors.place(*session, job));
  Watches watches(options, /*out=*/nullptr);
  HLOC_RETURN_IF_ERROR(watches.attach(*session, tensors.options, notes));

  HLOC_RETURN_IF_ERROR(options.distributed
                           ? timeRuns(*session, tensors, kMinSamples, 0s)
                           : timeRuns(*session, tensors, 1, kWarmUpTime));
  absl::StatusOr<std::vector<double>> samples =
      options.calls ? timeRuns(*session, tensors, options.calls, 0s)
                    : timeRuns(*session, tensors, kMinSamples, kMeasuringTime);
  HLOC_RETURN_IF_ERROR(samples);
  std::ranges::sort(*samples);
  size_t count = samples->size();
  double median = ((*samples)[(count - 1) / 2] + (*samples)[count / 2]) / 2;
  watches.checkSinks(notes);

  std::string steps;
  if (options.profile || !options.trace.empty()) {
    absl::StatusOr<Profile> profile = profileRuns(*session, tensors, options);
    HLOC_RETURN_IF_ERROR(profile);
    steps = options.json ? ", \"profile\": " + profile->toJson()
                         : profile->toTable();
    if (options.trace.empty() && !options.json)
      notes << "note: --trace FILE writes the profile as a Perfetto trace\n";
  }
  if (options.rank != 0)
    return "";
  if (options.json)
    return absl::StrFormat("{\"median_us\": %.3f, \"min_us\": %.3f, \"calls\": "
                           "%d, \"device\": \"%s\"%s}\n",
                           median, samples->front(), count, session->device(),
                           steps);
  return absl::StrFormat(
      "median %.2f us, min %.2f us, over %d runs on %s (%s)\n%s", median,
      samples->front(), count, session->device(), session->target(), steps);
}

} // namespace hloc::cli
