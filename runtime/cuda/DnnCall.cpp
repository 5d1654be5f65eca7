#include "runtime/cuda/DnnCall.h"

#include <algorithm>

namespace hloc::runtime {

constexpr int64_t kWorkspaceLimit = int64_t{1} << 30;
/// It takes three to outvote one that is wrong.
constexpr size_t kMinTuned = 3;

Status DnnCall::open(int64_t elementType, bool allowTf32) {
  isF32 = elementType == HLOC_F32;
  allowsRough = allowTf32;
  Result<Dnn *> loaded = device.getDnn();
  HLOC_TRY(loaded);
  dnn = *loaded;
  return {};
}

cudnnDataType_t DnnCall::getType(int64_t elementType) {
  return elementType == HLOC_F16    ? CUDNN_DATA_HALF
         : elementType == HLOC_BF16 ? CUDNN_DATA_BFLOAT16
         : elementType == HLOC_F64  ? CUDNN_DATA_DOUBLE
                                    : CUDNN_DATA_FLOAT;
}

Descriptor &DnnCall::addTensor(int64_t id, cudnnDataType_t type,
                               std::span<const int64_t> dims,
                               std::span<const int64_t> strides,
                               Storage storage) {
  Descriptor &tensor = add(CUDNN_BACKEND_TENSOR_DESCRIPTOR);
  tensor.set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, type)
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, dims)
      .set(CUDNN_ATTR_TENSOR_STRIDES, strides)
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, id)
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64,
           int64_t{HLOC_ABI_GPU_IO_ALIGNMENT})
      .set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN,
           storage == Storage::Virtual)
      .set(CUDNN_ATTR_TENSOR_IS_BY_VALUE, CUDNN_TYPE_BOOLEAN,
           storage == Storage::ByValue)
      .finalize();
  return tensor;
}

void DnnCall::addOperation(Descriptor &operation) {
  operation.finalize();
  operations.push_back(operation.get());
}

Descriptor &
DnnCall::addPointwise(Function function,
                      std::initializer_list<const Descriptor *> inputs,
                      Descriptor &output) {
  Descriptor &described = add(CUDNN_BACKEND_POINTWISE_DESCRIPTOR);
  described
      .set(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, function.mode)
      .set(CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE,
           function.precision);
  hasRelu |= function.mode == CUDNN_POINTWISE_RELU_FWD;
  if (function.mode == CUDNN_POINTWISE_RELU_FWD)
    described.set(CUDNN_ATTR_POINTWISE_NAN_PROPAGATION,
                  CUDNN_TYPE_NAN_PROPOGATION, CUDNN_PROPAGATE_NAN);
  if (function.axis >= 0)
    described.set(CUDNN_ATTR_POINTWISE_AXIS, CUDNN_TYPE_INT64, function.axis);
  described.finalize();

  Descriptor &operation = add(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR);
  operation.set(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, described)
      .set(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, output);
  constexpr Descriptor::Name kInputs[] = {CUDNN_ATTR_OPERATION_POINTWISE_XDESC,
                                          CUDNN_ATTR_OPERATION_POINTWISE_BDESC,
                                          CUDNN_ATTR_OPERATION_POINTWISE_TDESC};
  const Descriptor::Name *name = kInputs;
  for (const Descriptor *input : inputs)
    operation.set(*name++, *input);
  addOperation(operation);
  return output;
}

Status DnnCall::finishGraph() {
  for (const Descriptor &part : parts)
    HLOC_TRY(checkPlan(part.getStatus()));
  graph = Descriptor(dnn->api, CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  return checkPlan(graph
                       .set(CUDNN_ATTR_OPERATIONGRAPH_OPS,
                            CUDNN_TYPE_BACKEND_DESCRIPTOR,
                            std::ssize(operations),
                            static_cast<const void *>(operations.data()))
                       .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE,
                            dnn->handle.get())
                       .finalize());
}

bool DnnCall::allows(const Engine &engine) const {
  bool isRough = engine.has(CUDNN_NUMERICAL_NOTE_FFT) ||
                 engine.has(CUDNN_NUMERICAL_NOTE_WINOGRAD) ||
                 // Tensor cores keep all the bits of the other types.
                 (engine.has(CUDNN_NUMERICAL_NOTE_TENSOR_CORE) && isF32);
  return !engine.has(CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS) &&
         !engine.has(CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION) &&
         // The others may ignore that the ReLU was told to keep NaN.
         (!hasRelu || engine.has(CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP)) &&
         (allowsRough || !isRough) &&
         !(engine.has(CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC) &&
           device.getPolicy().isDeterministic);
}

Status DnnCall::findPlans(size_t count, std::string_view name) {
  for (auto mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
    for (Engine &engine : listEngines(*dnn, graph, mode)) {
      if (plans.size() == count || !allows(engine) ||
          std::ranges::count(candidates, engine.name, &Candidate::name) ||
          (!name.empty() && engine.name != name))
        continue;
      Descriptor plan(dnn->api, CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
      plan.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE,
               dnn->handle.get())
          .set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, engine.configuration)
          .finalize();
      int64_t size = plan.readInteger(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE);
      if (plan.getStatus() != CUDNN_STATUS_SUCCESS || size > kWorkspaceLimit)
        continue;
      candidates.push_back({engine.name, size_t(size)});
      plans.push_back({std::move(engine), std::move(plan)});
    }
    if (plans.size() >= std::min(count, kMinTuned))
      break;
  }
  if (!plans.empty())
    return {};
  return fail(HLOC_ERROR_UNSUPPORTED,
              "cuDNN has no algorithm for '%s' on %s; compile with "
              "--libraries never",
              call.name, device.getName().c_str());
}

void DnnCall::keep(size_t index, const std::string &reason) {
  std::swap(plans[0], plans[index]);
  plans.resize(1);
  pack = {};
  const Engine &engine = plans[0].engine;
  scratchSize = candidates[index].workspaceSize;
  choice = format(
      "cuDNN %s%s%s, %s", engine.name.c_str(),
      engine.has(CUDNN_NUMERICAL_NOTE_TENSOR_CORE) ? ", on tensor cores" : "",
      engine.has(CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC) ? ", nondeterministic"
                                                        : "",
      reason.c_str());
}

Status DnnCall::takeFirstPlan() {
  HLOC_TRY(findPlans(1));
  keep(0, device.getPolicy().isDeterministic ? "the first deterministic choice"
                                             : "the first heuristic choice");
  return {};
}

Status DnnCall::execute(size_t index, std::span<void *const> addresses) {
  // A pack cannot change, but only a caller's buffer ever moves.
  if (!pack.get() || pack.getStatus() != CUDNN_STATUS_SUCCESS ||
      !std::ranges::equal(packed, addresses)) {
    constexpr int64_t kIds[] = {0, 1, 2, 3, 4, 5, 6};
    int64_t count = std::ssize(addresses) - 1;
    packed.assign(addresses.begin(), addresses.end());
    pack = Descriptor(dnn->api, CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
    pack.set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, std::span(kIds, count))
        .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, count,
             static_cast<const void *>(packed.data()))
        .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR,
             packed.back());
    HLOC_TRY(checkRun(pack.finalize()));
  }
  HLOC_TRY(
      checkRun(dnn->api.cudnnSetStream(dnn->handle.get(), device.getStream())));
  return checkRun(dnn->api.cudnnBackendExecute(
      dnn->handle.get(), plans[index].descriptor.get(), pack.get()));
}

} // namespace hloc::runtime
