// Convolutions and their gradients, through cuDNN's graph API.

#include "runtime/cuda/DnnCall.h"

#include <algorithm>
#include <cinttypes>

namespace hloc::runtime {
namespace {

constexpr size_t kMaxTuned = 8;
constexpr int kMaxBuffers = 5;
/// A tensor's ID is the place of its buffer. These have none.
constexpr int64_t kUnbiasedId = 10, kBiasedId = 11;

using Axis = hloc_abi_convolution_axis;

/// The attributes of one direction's operation, and which buffer each array is.
struct Operation {
  cudnnBackendDescriptorType_t kind;
  Descriptor::Name alpha, beta, convolution, x, w, y;
  int64_t xId, wId, yId;
};

#define HLOC_OPERATION(kind, name, x, w, y)                                    \
  CUDNN_BACKEND_OPERATION_CONVOLUTION_##kind##_DESCRIPTOR,                     \
      CUDNN_ATTR_OPERATION_CONVOLUTION_##name##_ALPHA,                         \
      CUDNN_ATTR_OPERATION_CONVOLUTION_##name##_BETA,                          \
      CUDNN_ATTR_OPERATION_CONVOLUTION_##name##_CONV_DESC,                     \
      CUDNN_ATTR_OPERATION_CONVOLUTION_##name##_##x,                           \
      CUDNN_ATTR_OPERATION_CONVOLUTION_##name##_##w,                           \
      CUDNN_ATTR_OPERATION_CONVOLUTION_##name##_##y

/// In the order of hloc_abi_routine.
constexpr Operation kOperations[] = {
    {HLOC_OPERATION(FORWARD, FORWARD, X, W, Y), 0, 1, 2},
    {HLOC_OPERATION(FORWARD, FORWARD, X, W, Y), 0, 1, kUnbiasedId},
    {HLOC_OPERATION(BACKWARD_DATA, BWD_DATA, DX, W, DY), 2, 1, 0},
    {HLOC_OPERATION(BACKWARD_FILTER, BWD_FILTER, X, DW, DY), 0, 2, 1},
};

class Convolution final : public DnnCall, Tunable {
public:
  using DnnCall::DnnCall;

  Status plan(const CallSite &site) {
    HLOC_TRY(open(problem.type, problem.allow_tf32));
    HLOC_TRY(describeGraph());

    return device.getPolicy().autotunes ? planByTuning(site) : takeFirstPlan();
  }

  Status run(void *const *buffers) override {
    void *addresses[kMaxBuffers] = {};
    for (int i = 0; i < call.num_buffers; ++i)
      addresses[i] = getOperand(buffers, i);
    return runCandidate(0, addresses);
  }

  hloc_abi_convolution problem = {};

private:
  cudnnDataType_t getComputeType() const {
    return problem.type == HLOC_F64 ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT;
  }

  /// [major, sizes..., minor] in memory. A null `size` is 1 on every axis.
  Descriptor &addArray(int64_t id, int64_t major, int64_t minor,
                       int64_t Axis::*size) {
    int64_t dims[5] = {major, minor}, strides[5] = {minor, 1};
    for (int64_t d = problem.rank - 1; d >= 0; --d) {
      dims[d + 2] = size ? problem.axes[d].*size : 1;
      strides[d + 2] = strides[0];
      strides[0] *= dims[d + 2];
    }
    bool isVirtual = id >= kUnbiasedId;
    return addTensor(id, isVirtual ? getComputeType() : getType(problem.type),
                     std::span(dims, problem.rank + 2),
                     std::span(strides, problem.rank + 2),
                     isVirtual ? Storage::Virtual : Storage::Device);
  }

  Descriptor &addOutput(int64_t id) {
    return addArray(id, problem.n, problem.k, &Axis::y);
  }

  Descriptor &addGeometry() {
    Descriptor &geometry = add(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR);
    geometry
        .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE,
             getComputeType())
        .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE,
             CUDNN_CROSS_CORRELATION)
        .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64,
             problem.rank);
    constexpr std::pair<Descriptor::Name, int64_t Axis::*> kLists[] = {
        {CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, &Axis::stride},
        {CUDNN_ATTR_CONVOLUTION_DILATIONS, &Axis::dilation},
        {CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, &Axis::before},
        {CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, &Axis::after}};
    for (auto [name, field] : kLists) {
      int64_t list[3];
      std::ranges::transform(problem.axes, list, std::identity(), field);
      geometry.set(name, std::span(list, problem.rank));
    }
    geometry.finalize();
    return geometry;
  }

  Status describeGraph() {
    const Operation &names =
        kOperations[call.routine - HLOC_ROUTINE_CONV_FORWARD];
    Descriptor &y = addOutput(names.yId), &operation = add(names.kind);
    operation.set(names.convolution, addGeometry())
        .set(names.x, addArray(names.xId, problem.n, problem.c, &Axis::x))
        .set(names.w, addArray(names.wId, problem.k, problem.c / problem.groups,
                               &Axis::w))
        .set(names.y, y);
    for (auto [name, value] : {std::pair(names.alpha, 1.0), {names.beta, 0.0}})
      if (problem.type == HLOC_F64)
        operation.set(name, CUDNN_TYPE_DOUBLE, value);
      else
        operation.set(name, CUDNN_TYPE_FLOAT, float(value));
    addOperation(operation);

    if (call.routine == HLOC_ROUTINE_CONV_BIAS) {
      Descriptor &biased = addOutput(problem.has_relu ? kBiasedId : 3);
      addPointwise({CUDNN_POINTWISE_ADD, getComputeType()},
                   {&y, &addArray(2, 1, problem.k, nullptr)}, biased);
      if (problem.has_relu)
        addPointwise({CUDNN_POINTWISE_RELU_FWD, getComputeType()}, {&biased},
                     addOutput(3));
    }
    return finishGraph();
  }

  Status planByTuning(const CallSite &site) {
    Result<std::string> gpu = device.describeHardware();
    HLOC_TRY(gpu);
    TuningKey key = {*gpu, format("cuDNN %zu", dnn->api.cudnnGetVersion()),
                     format("%" PRId64 ":", call.routine)};
    for (int64_t parameter : std::span(call.parameters, call.num_parameters))
      key.problem += format(" %" PRId64, parameter);
    Result<std::string> known = device.getTuningFile().find(key);
    HLOC_TRY(known);
    if (!known->empty() && findPlans(1, *known)) {
      keep(0, "as tuned before");
      return {};
    }

    HLOC_TRY(findPlans(kMaxTuned));
    Result<Verdict> verdict =
        tune(site, *this, candidates, hloc_element_type(problem.type));
    HLOC_TRY(verdict);
    keep(verdict->best, verdict->reason);
    return device.getTuningFile().add(key, candidates[verdict->best].name);
  }

  Status runCandidate(size_t index, void *const *addresses) override {
    return execute(index, {addresses, size_t(call.num_buffers)});
  }
};

} // namespace

PlannedCall planConvolution(const CallSite &site) {
  return planCall<Convolution>(site);
}

} // namespace hloc::runtime
