// cuDNN's graph API. A handle is ours; everything else goes on to NVIDIA's
// library, with a device profile in the handle's place. That library calls the
// simulated driver, so no ApiCall is held meanwhile.

#include "tools/gpusim/libraries/Cudnn.h"

#include <dlfcn.h>
#include <span>

using namespace hloc::gpusim;

namespace {

using Dnn = Library<CUDNN_STATUS_SUCCESS, CUDNN_STATUS_EXECUTION_FAILED>;
using Descriptor = cudnnBackendDescriptor_t;

struct Handle : Object {
  static constexpr std::string_view kKind = "cuDNN handle";
  CUstream stream = nullptr;
};

/// The part of the real cuDNN that holds the graph API. Null if it is missing.
void *getRealLibrary() {
  static void *library = []() -> void * {
    const char *chosen = std::getenv("HLOC_GPUSIM_CUDNN");
    for (const char *path : {chosen, "libcudnn_graph.so.9",
                             HLOC_CUDNN_INCLUDE "/../lib/libcudnn_graph.so.9"})
      if (void *found = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : nullptr;
          found || (path && path == chosen))
        return found;
    return nullptr;
  }();
  return library;
}

/// The real function, to be called in the same expression.
#define HLOC_REAL(name)                                                        \
  (RealLibraryCall(),                                                          \
   reinterpret_cast<decltype(&name)>(dlsym(getRealLibrary(), #name)))

/// False after a fault.
bool isUsable(const char *name) {
  bool isFound = getRealLibrary() != nullptr;
  return Dnn::call(name, [&] {
           requireValue(isFound,
                        "plans are made by NVIDIA's cuDNN, which is missing; "
                        "`pip install nvidia-cudnn-cu13`, and give the path of "
                        "its libcudnn_graph.so.9 in HLOC_GPUSIM_CUDNN");
         }) == CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t giveProfile(Descriptor descriptor, DnnRecord::Name name) {
  static Descriptor profile = [] {
    Descriptor made = nullptr;
    std::string json = writeDeviceProfile();
    HLOC_REAL(cudnnBackendCreateDescriptor)(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR,
                                            &made);
    HLOC_REAL(cudnnBackendSetAttribute)(
        made, CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR,
        std::ssize(json), json.c_str());
    HLOC_REAL(cudnnBackendFinalize)(made);
    return made;
  }();
  return HLOC_REAL(cudnnBackendSetAttribute)(descriptor, name,
                                             CUDNN_TYPE_BACKEND_DESCRIPTOR, 1,
                                             static_cast<void *>(&profile));
}

std::map<Descriptor, std::shared_ptr<DnnRecord>> &getRecords() {
  static auto &records = *new std::map<Descriptor, std::shared_ptr<DnnRecord>>;
  return records;
}

/// Null after a fault.
std::shared_ptr<DnnRecord> findRecord(Descriptor descriptor) {
  auto found = getRecords().find(descriptor);
  return requireValue(found != getRecords().end(),
                      "a descriptor was never made, or was destroyed")
             ? found->second
             : nullptr;
}

template <typename Body>
cudnnStatus_t onRecord(const char *name, Descriptor descriptor, Body body) {
  return Dnn::call(name, [&] {
    if (std::shared_ptr<DnnRecord> record = findRecord(descriptor))
      body(*record);
  });
}

size_t getValueBytes(cudnnBackendAttributeType_t type) {
  switch (type) {
  case CUDNN_TYPE_BOOLEAN:
  case CUDNN_TYPE_CHAR:
    return 1;
  case CUDNN_TYPE_DOUBLE:
  case CUDNN_TYPE_INT64:
  case CUDNN_TYPE_VOID_PTR:
    return 8;
  default:
    return 4;
  }
}

/// Of the engine in a configuration, with a bit for each.
uint32_t readNotes(Descriptor configuration, DnnRecord::Name name,
                   cudnnBackendAttributeType_t type) {
  Descriptor engine = nullptr;
  int64_t count = 0;
  HLOC_REAL(cudnnBackendCreateDescriptor)(CUDNN_BACKEND_ENGINE_DESCRIPTOR,
                                          &engine);
  HLOC_REAL(cudnnBackendGetAttribute)(
      configuration, CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR,
      1, &count, static_cast<void *>(&engine));
  std::array<int, 32> notes{};
  if (HLOC_REAL(cudnnBackendGetAttribute)(engine, name, type, notes.size(),
                                          &count,
                                          notes.data()) != CUDNN_STATUS_SUCCESS)
    count = 0;
  HLOC_REAL(cudnnBackendDestroyDescriptor)(engine);
  uint32_t bits = 0;
  for (int note : std::span(notes).first(count))
    bits |= 1u << note;
  return bits;
}

} // namespace

size_t cudnnGetVersion() {
  if (getControlBlock() && getSettings().cudnnVersion != 0)
    return getSettings().cudnnVersion;
  return getRealLibrary() ? HLOC_REAL(cudnnGetVersion)() : CUDNN_VERSION;
}

cudnnStatus_t cudnnCreate(cudnnHandle_t *handle) {
  return isUsable(__func__) ? Dnn::createHandle<Handle>(__func__, handle)
                            : CUDNN_STATUS_NOT_INITIALIZED;
}

cudnnStatus_t cudnnDestroy(cudnnHandle_t handle) {
  return Dnn::destroy<Handle>(__func__, handle);
}

cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t stream) {
  return Dnn::callOn<Handle>(__func__, handle, [&](Handle &dnn) {
    lookUpStream(*dnn.context, stream);
    dnn.stream = stream;
  });
}

cudnnStatus_t cudnnBackendCreateDescriptor(cudnnBackendDescriptorType_t kind,
                                           Descriptor *descriptor) {
  if (!isUsable(__func__))
    return CUDNN_STATUS_NOT_INITIALIZED;
  if (auto status = HLOC_REAL(cudnnBackendCreateDescriptor)(kind, descriptor))
    return status;
  if (kind == CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR)
    giveProfile(*descriptor, CUDNN_ATTR_ENGINEHEUR_DEVICEPROP);
  return Dnn::call(__func__, [&] {
    getRecords()[*descriptor] = std::make_shared<DnnRecord>(DnnRecord{kind});
  });
}

cudnnStatus_t cudnnBackendDestroyDescriptor(Descriptor descriptor) {
  if (auto status = onRecord(__func__, descriptor, [&](DnnRecord &) {
        getRecords().erase(descriptor);
      }))
    return status;
  return HLOC_REAL(cudnnBackendDestroyDescriptor)(descriptor);
}

cudnnStatus_t cudnnBackendSetAttribute(Descriptor descriptor,
                                       cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type,
                                       int64_t count, const void *values) {
  const auto *handles = static_cast<void *const *>(values);
  if (auto status = onRecord(__func__, descriptor, [&](DnnRecord &record) {
        if (!requireValue(values && count > 0 && !record.isFinal,
                          "there is no value, or the descriptor is final"))
          return;
        if (type == CUDNN_TYPE_HANDLE) {
          lookUp<Handle>(*handles);
        } else if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
          record.parts[name].clear();
          for (Descriptor part : std::span(handles, count))
            record.parts[name].push_back(findRecord(part));
          if (name == CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG)
            record.values[name].assign(static_cast<const uint8_t *>(values),
                                       static_cast<const uint8_t *>(values) +
                                           sizeof(Descriptor));
        } else {
          const auto *bytes = static_cast<const uint8_t *>(values);
          record.values[name].assign(bytes,
                                     bytes + count * getValueBytes(type));
        }
      }))
    return status;
  if (name == CUDNN_ATTR_EXECUTION_PLAN_HANDLE)
    return giveProfile(descriptor, CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP);
  if (type == CUDNN_TYPE_HANDLE)
    return CUDNN_STATUS_SUCCESS;
  return HLOC_REAL(cudnnBackendSetAttribute)(descriptor, name, type, count,
                                             values);
}

cudnnStatus_t cudnnBackendGetAttribute(Descriptor descriptor,
                                       cudnnBackendAttributeName_t name,
                                       cudnnBackendAttributeType_t type,
                                       int64_t capacity, int64_t *count,
                                       void *values) {
  if (auto status = onRecord(__func__, descriptor, [](DnnRecord &) {}))
    return status;
  cudnnStatus_t status = HLOC_REAL(cudnnBackendGetAttribute)(
      descriptor, name, type, capacity, count, values);
  if (status != CUDNN_STATUS_SUCCESS || name != CUDNN_ATTR_ENGINEHEUR_RESULTS)
    return status;
  return onRecord(__func__, descriptor, [&](DnnRecord &heuristics) {
    if (getSettings().noAlgorithm)
      *count = 0;
    auto engine =
        std::make_shared<DnnRecord>(DnnRecord{CUDNN_BACKEND_ENGINE_DESCRIPTOR});
    engine->parts[CUDNN_ATTR_ENGINE_OPERATION_GRAPH] =
        heuristics.parts[CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH];
    for (Descriptor result : std::span(static_cast<Descriptor *>(values),
                                       std::min(capacity, *count)))
      if (std::shared_ptr<DnnRecord> configuration = findRecord(result))
        configuration->parts[CUDNN_ATTR_ENGINECFG_ENGINE] = {engine};
  });
}

cudnnStatus_t cudnnBackendFinalize(Descriptor descriptor) {
  Descriptor configuration = nullptr;
  bool isConvolution = false;
  if (auto status = onRecord(__func__, descriptor, [&](DnnRecord &record) {
        configuration =
            record.get<Descriptor>(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG);
        if (configuration)
          findRecord(configuration);
        if (std::shared_ptr<DnnRecord> graph = getGraph(record))
          isConvolution = graph->getPart(CUDNN_ATTR_OPERATIONGRAPH_OPS)->kind !=
                          CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR;
      }))
    return status;
  // Compiling an engine takes a second, and a convolution has others.
  if (isConvolution && readNotes(configuration, CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE,
                                 CUDNN_TYPE_BEHAVIOR_NOTE) >>
                               CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION &
                           1)
    return CUDNN_STATUS_NOT_SUPPORTED;
  if (auto status = HLOC_REAL(cudnnBackendFinalize)(descriptor))
    return status;
  uint32_t notes =
      configuration ? readNotes(configuration, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                                CUDNN_TYPE_NUMERICAL_NOTE)
                    : 0;
  int64_t bytes = 0, count = 0;
  if (configuration)
    HLOC_REAL(cudnnBackendGetAttribute)(
        descriptor, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64,
        1, &count, &bytes);
  return onRecord(__func__, descriptor, [&](DnnRecord &record) {
    record.isFinal = true;
    record.notes = notes;
    record.workspaceBytes = bytes;
    if (std::shared_ptr<DnnRecord> graph = getGraph(record))
      record.numPlans = graph->numPlans++;
  });
}

cudnnStatus_t cudnnBackendExecute(cudnnHandle_t handle, Descriptor plan,
                                  Descriptor pack) {
  return Dnn::callOn<Handle>(__func__, handle, [&](Handle &dnn) {
    std::shared_ptr<DnnRecord> planned = findRecord(plan),
                               packed = findRecord(pack);
    if (!hasFaulted() &&
        requireValue(planned->isFinal && getGraph(*planned) &&
                         packed->isFinal &&
                         packed->kind == CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR,
                     "it needs a final plan and a final variant pack"))
      enqueuePlan(*dnn.context, dnn.stream, planned, *packed);
  });
}
