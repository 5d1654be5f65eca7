// The C API: checks arguments, and turns each Error into an hloc_status.

#include "runtime/api/CApi.h"
#include "hloc/handlers.h"
#include "runtime/base/Text.h"

#include <algorithm>
#include <cstring>

using namespace hloc::runtime;

static constexpr uint32_t kMaxThreads = 4096;

static const Signature &getSignature(const hloc_model *model, size_t entry) {
  static constinit const Signature kNone;
  return entry < hloc_model_num_entries(model)
             ? model->model->getSignatures()[entry]
             : kNone;
}

using Tensors = std::span<const hloc_tensor_info>;

static Tensors getInputs(const hloc_model *model, size_t entry) {
  const Signature &signature = getSignature(model, entry);
  return {signature.inputs.data(), signature.numInputs};
}

static Tensors getOutputs(const hloc_model *model, size_t entry) {
  const Signature &signature = getSignature(model, entry);
  return {signature.outputs.data(), signature.numOutputs};
}

static const hloc_tensor_info *getTensor(Tensors tensors, size_t index) {
  return index < tensors.size() ? &tensors[index] : nullptr;
}

static int64_t findTensor(Tensors tensors, const char *name,
                          std::string_view prefix) {
  if (!name)
    return -1;
  for (size_t i = 0; i < tensors.size(); ++i)
    if (std::strcmp(tensors[i].name, name) == 0)
      return i;
  for (size_t i = 0; i < tensors.size(); ++i)
    if (parseNumbered(name, prefix) == tensors[i].position)
      return i;
  return -1;
}

/// The watches of a run, checked and in this runtime's layout.
static Result<std::vector<hloc_watch>>
readWatches(const hloc_run_options &options) {
  HLOC_TRY(require(options.watches, "watches"));
  std::vector<hloc_watch> watches(options.num_watches);
  const char *next = reinterpret_cast<const char *>(options.watches);
  for (hloc_watch &watch : watches) {
    auto read =
        readOptions(reinterpret_cast<const hloc_watch *>(next), "hloc_watch");
    HLOC_TRY(read);
    watch = *read;
    next += watch.struct_size;
    HLOC_TRY(require(watch.glob, "glob"));
    if (watch.num_sinks == 0 || !watch.sinks)
      return fail(HLOC_ERROR_INVALID_ARGUMENT, "the watch of '%s' has no sink",
                  watch.glob);
    for (hloc_sink *sink : std::span(watch.sinks, watch.num_sinks))
      HLOC_TRY(require(sink, "sinks"));
  }
  return watches;
}

/// The same for the handlers of a session.
static Result<std::vector<hloc_handler>>
readHandlers(const hloc_session_options &options) {
  if (options.num_plugins != 0)
    HLOC_TRY(require(static_cast<const void *>(options.plugins), "plugins"));
  for (const char *path : std::span(options.plugins, options.num_plugins))
    HLOC_TRY(require(path, "plugins"));
  std::vector<hloc_handler> handlers(options.num_handlers);
  const char *next = reinterpret_cast<const char *>(options.handlers);
  for (hloc_handler &handler : handlers) {
    HLOC_TRY(require(next, "handlers"));
    auto read = readOptions(reinterpret_cast<const hloc_handler *>(next),
                            "hloc_handler");
    HLOC_TRY(read);
    handler = *read;
    next += handler.struct_size;
    HLOC_TRY(require(handler.name, "name"));
  }
  return handlers;
}

const char *hloc_version(void) { return HLOC_VERSION_STRING; }

uint32_t hloc_api_version(void) { return HLOC_API_VERSION; }

const char *hloc_element_type_name(int32_t type) {
  switch (type) {
#define ROW(name, value, spelling, bytes)                                      \
  case name:                                                                   \
    return spelling;
    HLOC_ELEMENT_TYPES(ROW)
#undef ROW
  default:
    return nullptr;
  }
}

size_t hloc_element_type_size(int32_t type) {
  switch (type) {
#define ROW(name, value, spelling, bytes)                                      \
  case name:                                                                   \
    return bytes;
    HLOC_ELEMENT_TYPES(ROW)
#undef ROW
  default:
    return 0;
  }
}

hloc_status_code hloc_status_get_code(const hloc_status *status) {
  return status ? status->code : HLOC_OK;
}

const char *hloc_status_get_message(const hloc_status *status) {
  return status ? status->message : "";
}

hloc_status *hloc_model_from_artifact(const hloc_artifact *artifact,
                                      const hloc_load_options *options,
                                      hloc_model **outModel) {
  return createHandle(outModel, [&]() -> Result<hloc_model *> {
    HLOC_TRY(readOptions(options, "hloc_load_options"));
    auto model = Model::wrap(artifact);
    HLOC_TRY(model);
    return new hloc_model{std::move(*model)};
  });
}

void hloc_model_destroy(hloc_model *model) { delete model; }

const char *hloc_model_name(const hloc_model *model) {
  return model ? model->model->getArtifact().name : nullptr;
}

size_t hloc_model_num_targets(const hloc_model *model) {
  return model ? model->model->getTargets().size() : 0;
}

const char *hloc_model_target_name(const hloc_model *model, size_t target) {
  return target < hloc_model_num_targets(model)
             ? model->model->getTargets()[target].name
             : nullptr;
}

size_t hloc_model_num_entries(const hloc_model *model) {
  return model ? model->model->getSignatures().size() : 0;
}

const char *hloc_model_entry_name(const hloc_model *model, size_t entry) {
  return entry < hloc_model_num_entries(model)
             ? model->model->getArtifact().entries[entry].name
             : nullptr;
}

size_t hloc_model_num_inputs(const hloc_model *model, size_t entry) {
  return getInputs(model, entry).size();
}

size_t hloc_model_num_outputs(const hloc_model *model, size_t entry) {
  return getOutputs(model, entry).size();
}

const hloc_tensor_info *hloc_model_input(const hloc_model *model, size_t entry,
                                         size_t index) {
  return getTensor(getInputs(model, entry), index);
}

const hloc_tensor_info *hloc_model_output(const hloc_model *model, size_t entry,
                                          size_t index) {
  return getTensor(getOutputs(model, entry), index);
}

int64_t hloc_model_find_input(const hloc_model *model, size_t entry,
                              const char *name) {
  return findTensor(getInputs(model, entry), name, "arg");
}

int64_t hloc_model_find_output(const hloc_model *model, size_t entry,
                               const char *name) {
  return findTensor(getOutputs(model, entry), name, "out");
}

size_t hloc_model_num_dimensions(const hloc_model *model, size_t entry) {
  return getSignature(model, entry).dimensions.size();
}

const hloc_dimension_info *hloc_model_dimension(const hloc_model *model,
                                                size_t entry, size_t index) {
  const auto &dimensions = getSignature(model, entry).dimensions;
  return index < dimensions.size() ? &dimensions[index] : nullptr;
}

hloc_status *hloc_session_create(const hloc_model *model,
                                 const hloc_session_options *given,
                                 hloc_session **outSession) {
  return createHandle(outSession, [&]() -> Result<hloc_session *> {
    HLOC_TRY(require(model, "model"));
    auto options = readOptions(given, "hloc_session_options");
    HLOC_TRY(options);
    if (options->num_threads > kMaxThreads)
      return fail(HLOC_ERROR_INVALID_ARGUMENT,
                  "%u threads are too many; the limit is %u",
                  options->num_threads, kMaxThreads);
    if (options->redzones > HLOC_REDZONES_EXACT)
      return fail(HLOC_ERROR_INVALID_ARGUMENT, "redzones must be 0, 1 or 2");
    auto allocator = readOptions(options->allocator, "hloc_allocator");
    HLOC_TRY(allocator);
    if (options->allocator) {
      if (!allocator->allocate || !allocator->release)
        return fail(HLOC_ERROR_INVALID_ARGUMENT,
                    "an allocator needs both allocate and release");
      options->allocator = &*allocator;
    }
    auto handlers = readHandlers(*options);
    HLOC_TRY(handlers);
    options->handlers = handlers->data();
    if (model->model->getArtifact().num_devices != 0 || options->distributed)
      return createGroupSession
                 ? createGroupSession(model->model, *options)
                 : fail(HLOC_ERROR_UNSUPPORTED,
                        "the code for sharded models is not linked in; include "
                        "the model's header");
    auto session = Session::create(model->model, *options);
    HLOC_TRY(session);
    return new hloc_session{nullptr, std::move(*session)};
  });
}

void hloc_session_destroy(hloc_session *session) {
  // Its hloc_memory may keep the session itself alive.
  hloc_status_destroy(session ? hloc_session_wait(session) : nullptr);
  delete session;
}

const char *hloc_session_device(const hloc_session *session) {
  return session ? session->session->getPrimary().device->getName().c_str()
                 : nullptr;
}

const char *hloc_session_target(const hloc_session *session) {
  return session ? session->session->getTarget().name : nullptr;
}

const char *hloc_session_algorithms(const hloc_session *session) {
  return session ? session->session->getAlgorithms().c_str() : nullptr;
}

const char *hloc_session_launch_log(hloc_session *session) {
  if (session && session->group)
    return GroupTurn(*session->group)->describeLaunches();
  return session ? session->session->describeLaunches() : nullptr;
}

hloc_status *hloc_session_run(hloc_session *session,
                              const hloc_run_options *given,
                              const hloc_buffer *inputs, size_t numInputs,
                              const hloc_buffer *outputs, size_t numOutputs) {
  return toStatus([&]() -> Status {
    HLOC_TRY(require(session, "session"));
    if (numInputs != 0)
      HLOC_TRY(require(inputs, "inputs"));
    if (numOutputs != 0)
      HLOC_TRY(require(outputs, "outputs"));
    auto options = readOptions(given, "hloc_run_options");
    HLOC_TRY(options);
    Result<std::vector<hloc_watch>> watches;
    if (options->num_watches != 0)
      watches = readWatches(*options);
    HLOC_TRY(watches);
    options->watches = watches->data();
    if (session->group)
      return GroupTurn(*session->group)
          ->run(*options, {inputs, numInputs}, {outputs, numOutputs});
    return session->session->run(*options, {inputs, numInputs},
                                 {outputs, numOutputs});
  });
}

void hloc_session_cancel(hloc_session *session) {
  if (session)
    session->group ? session->group->cancel() : session->session->cancel();
}

hloc_status *hloc_session_wait(hloc_session *session) {
  return toStatus([&] {
    return session ? session->session->wait() : require(session, "session");
  });
}
