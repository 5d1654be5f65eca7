#include "runtime/cuda/Cudnn.h"

#include <algorithm>
#include <cinttypes>

namespace hloc::runtime {

Descriptor::Descriptor(const DnnApi &api, cudnnBackendDescriptorType_t kind)
    : api(&api) {
  cudnnBackendDescriptor_t created = nullptr;
  status = api.cudnnBackendCreateDescriptor(kind, &created);
  if (status == CUDNN_STATUS_SUCCESS)
    handle = {created, api.cudnnBackendDestroyDescriptor};
}

Descriptor &Descriptor::set(Name name, Type type, int64_t count,
                            const void *values) {
  if (status == CUDNN_STATUS_SUCCESS)
    status = api->cudnnBackendSetAttribute(get(), name, type, count, values);
  return *this;
}

Descriptor &Descriptor::set(Name name, const Descriptor &other) {
  if (status == CUDNN_STATUS_SUCCESS)
    status = other.status;
  return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, other.get());
}

cudnnStatus_t Descriptor::finalize() {
  if (status == CUDNN_STATUS_SUCCESS)
    status = api->cudnnBackendFinalize(get());
  return status;
}

int64_t Descriptor::read(Name name, Type type, int64_t capacity, void *values) {
  int64_t count = 0;
  if (status == CUDNN_STATUS_SUCCESS)
    status = api->cudnnBackendGetAttribute(get(), name, type, capacity, &count,
                                           values);
  return status == CUDNN_STATUS_SUCCESS ? count : 0;
}

std::vector<Descriptor>
Descriptor::readDescriptors(Name name, cudnnBackendDescriptorType_t kind,
                            int64_t count) {
  // The caller makes them, and cuDNN fills them.
  std::vector<Descriptor> owned;
  std::vector<cudnnBackendDescriptor_t> handles;
  for (int64_t i = 0; i < count; ++i)
    handles.push_back(owned.emplace_back(*api, kind).get());
  if (count != 0)
    owned.resize(
        std::min(count, read(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, count,
                             static_cast<void *>(handles.data()))));
  return owned;
}

int64_t Descriptor::readInteger(Name name) {
  int64_t value = 0;
  read(name, CUDNN_TYPE_INT64, 1, &value);
  return value;
}

/// False if cuDNN does not tell, so that nothing is known of its numerics.
static bool describe(Engine &engine) {
  std::vector<Descriptor> found = engine.configuration.readDescriptors(
      CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1);
  if (found.empty())
    return false;
  constexpr int kMaxNotes = 32;
  cudnnBackendNumericalNote_t notes[kMaxNotes];
  int64_t count = found[0].read(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                                CUDNN_TYPE_NUMERICAL_NOTE, kMaxNotes, notes);
  for (cudnnBackendNumericalNote_t note : std::span(notes, count))
    engine.notes |= 1u << note;

  engine.name = format("engine %" PRId64,
                       found[0].readInteger(CUDNN_ATTR_ENGINE_GLOBAL_INDEX));
  // cuDNN lists the knobs in any order.
  int64_t values[CUDNN_KNOB_TYPE_COUNTS];
  std::ranges::fill(values, INT64_MIN);
  for (Descriptor &choice : engine.configuration.readDescriptors(
           CUDNN_ATTR_ENGINECFG_KNOB_CHOICES,
           CUDNN_BACKEND_KNOB_CHOICE_DESCRIPTOR, CUDNN_KNOB_TYPE_COUNTS)) {
    int knob = -1;
    choice.read(CUDNN_ATTR_KNOB_CHOICE_KNOB_TYPE, CUDNN_TYPE_KNOB_TYPE, 1,
                &knob);
    if (knob >= 0 && knob < CUDNN_KNOB_TYPE_COUNTS)
      values[knob] = choice.readInteger(CUDNN_ATTR_KNOB_CHOICE_KNOB_VALUE);
  }
  for (int knob = 0; knob < CUDNN_KNOB_TYPE_COUNTS; ++knob)
    if (values[knob] != INT64_MIN)
      engine.name += format(" k%d=%" PRId64, knob, values[knob]);
  return found[0].getStatus() == CUDNN_STATUS_SUCCESS;
}

std::vector<Engine> listEngines(const Dnn &dnn, const Descriptor &graph,
                                cudnnBackendHeurMode_t mode) {
  Descriptor heuristics(dnn.api, CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
  heuristics.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
      .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode)
      .finalize();
  int64_t count = heuristics.read(CUDNN_ATTR_ENGINEHEUR_RESULTS,
                                  CUDNN_TYPE_BACKEND_DESCRIPTOR, 0, nullptr);
  std::vector<Engine> engines;
  for (Descriptor &configuration :
       heuristics.readDescriptors(CUDNN_ATTR_ENGINEHEUR_RESULTS,
                                  CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, count))
    if (Engine engine = {std::move(configuration)}; describe(engine))
      engines.push_back(std::move(engine));
  return engines;
}

} // namespace hloc::runtime
