// Convolutions and their gradients, through cuDNN's graph API.

#include "runtime/cuda/Cudnn.h"
#include "runtime/cuda/LibraryCall.h"
#include "runtime/cuda/Tuner.h"

#include <algorithm>
#include <cinttypes>
#include <deque>

namespace hloc::runtime {
namespace {

constexpr int64_t kWorkspaceLimit = int64_t{1} << 30;
/// It takes three to outvote one that is wrong.
constexpr size_t kMinTuned = 3, kMaxTuned = 8;
constexpr int kMaxOperands = 4;
/// A tensor's ID is the place of its buffer. These have none.
constexpr int64_t kUnbiasedId = 10, kBiasedId = 11;

/// The parameters of the call, as abi.h lists them.
struct Problem {
  int64_t type, allowTf32, hasRelu, n, c, k, groups, rank;
  struct Axis {
    int64_t x, w, y, stride, dilation, before, after;
  } axes[3];
};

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

class Convolution final : public LibraryCall, Tunable {
public:
  using LibraryCall::LibraryCall;

  Status plan(const CallSite &site) {
    problem = *reinterpret_cast<const Problem *>(call.parameters);
    numOperands = call.num_buffers - 1;
    Result<Dnn *> loaded = device.getDnn();
    HLOC_TRY(loaded);
    dnn = *loaded;
    HLOC_TRY(describeGraph());

    const Policy &policy = device.getPolicy();
    if (policy.autotunes)
      return planByTuning(site);
    HLOC_TRY(findPlans(1));
    keep(0, policy.isDeterministic ? "the first deterministic choice"
                                   : "the first heuristic choice");
    return {};
  }

  Status run(void *const *buffers) override {
    void *addresses[kMaxOperands + 1] = {};
    for (int i = 0; i <= numOperands; ++i)
      addresses[i] = getOperand(buffers, i);
    return runCandidate(0, addresses);
  }

private:
  struct Plan {
    Engine engine;
    Descriptor descriptor;
  };

  Descriptor &add(cudnnBackendDescriptorType_t kind) {
    return parts.emplace_back(dnn->api, kind);
  }

  cudnnDataType_t getComputeType() const {
    return problem.type == HLOC_F64 ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT;
  }

  /// [major, sizes..., minor] in memory. A null `size` is 1 on every axis.
  Descriptor &addTensor(int64_t id, int64_t major, int64_t minor,
                        int64_t Problem::Axis::*size) {
    int64_t dims[5] = {major, minor}, strides[5] = {minor, 1};
    for (int64_t d = problem.rank - 1; d >= 0; --d) {
      dims[d + 2] = size ? problem.axes[d].*size : 1;
      strides[d + 2] = strides[0];
      strides[0] *= dims[d + 2];
    }
    bool isVirtual = id >= kUnbiasedId;
    cudnnDataType_t type = isVirtual                   ? getComputeType()
                           : problem.type == HLOC_F16  ? CUDNN_DATA_HALF
                           : problem.type == HLOC_BF16 ? CUDNN_DATA_BFLOAT16
                                                       : getComputeType();
    Descriptor &tensor = add(CUDNN_BACKEND_TENSOR_DESCRIPTOR);
    tensor.set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, type)
        .set(CUDNN_ATTR_TENSOR_DIMENSIONS, std::span(dims, problem.rank + 2))
        .set(CUDNN_ATTR_TENSOR_STRIDES, std::span(strides, problem.rank + 2))
        .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, id)
        .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64,
             int64_t{HLOC_ABI_GPU_IO_ALIGNMENT})
        .set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN, isVirtual)
        .finalize();
    return tensor;
  }

  Descriptor &addOutput(int64_t id) {
    return addTensor(id, problem.n, problem.k, &Problem::Axis::y);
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
    constexpr std::pair<Descriptor::Name, int64_t Problem::Axis::*> kLists[] = {
        {CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, &Problem::Axis::stride},
        {CUDNN_ATTR_CONVOLUTION_DILATIONS, &Problem::Axis::dilation},
        {CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, &Problem::Axis::before},
        {CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, &Problem::Axis::after}};
    for (auto [name, field] : kLists) {
      int64_t list[3];
      std::ranges::transform(problem.axes, list, std::identity(), field);
      geometry.set(name, std::span(list, problem.rank));
    }
    geometry.finalize();
    return geometry;
  }

  /// Gives its output.
  Descriptor &addPointwise(cudnnPointwiseMode_t mode, const Descriptor &input,
                           const Descriptor *other, int64_t outputId) {
    Descriptor &function = add(CUDNN_BACKEND_POINTWISE_DESCRIPTOR);
    function.set(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, mode)
        .set(CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE,
             getComputeType());
    if (mode == CUDNN_POINTWISE_RELU_FWD)
      function.set(CUDNN_ATTR_POINTWISE_NAN_PROPAGATION,
                   CUDNN_TYPE_NAN_PROPOGATION, CUDNN_PROPAGATE_NAN);
    function.finalize();
    Descriptor &output = addOutput(outputId);
    Descriptor &operation = add(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR);
    operation.set(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, function)
        .set(CUDNN_ATTR_OPERATION_POINTWISE_XDESC, input)
        .set(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, output);
    if (other)
      operation.set(CUDNN_ATTR_OPERATION_POINTWISE_BDESC, *other);
    operation.finalize();
    operations.push_back(operation.get());
    return output;
  }

  Status describeGraph() {
    const Operation &names =
        kOperations[call.routine - HLOC_ROUTINE_CONV_FORWARD];
    Descriptor &y = addOutput(names.yId), &operation = add(names.kind);
    operation.set(names.convolution, addGeometry())
        .set(names.x,
             addTensor(names.xId, problem.n, problem.c, &Problem::Axis::x))
        .set(names.w, addTensor(names.wId, problem.k,
                                problem.c / problem.groups, &Problem::Axis::w))
        .set(names.y, y);
    for (auto [name, value] : {std::pair(names.alpha, 1.0), {names.beta, 0.0}})
      if (problem.type == HLOC_F64)
        operation.set(name, CUDNN_TYPE_DOUBLE, value);
      else
        operation.set(name, CUDNN_TYPE_FLOAT, float(value));
    operation.finalize();
    operations.push_back(operation.get());

    if (call.routine == HLOC_ROUTINE_CONV_BIAS) {
      Descriptor &biased = addPointwise(CUDNN_POINTWISE_ADD, y,
                                        &addTensor(2, 1, problem.k, nullptr),
                                        problem.hasRelu ? kBiasedId : 3);
      if (problem.hasRelu)
        addPointwise(CUDNN_POINTWISE_RELU_FWD, biased, nullptr, 3);
    }
    for (const Descriptor &part : parts)
      HLOC_TRY(checkPlan(part.getStatus()));
    graph = Descriptor(dnn->api, CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
    return checkPlan(graph
                         .set(CUDNN_ATTR_OPERATIONGRAPH_OPS,
                              CUDNN_TYPE_BACKEND_DESCRIPTOR,
                              std::ssize(operations),
                              static_cast<const void *>(operations.data()))
                         .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE,
                              CUDNN_TYPE_HANDLE, dnn->handle.get())
                         .finalize());
  }

  bool allows(const Engine &engine) const {
    bool isRough = engine.has(CUDNN_NUMERICAL_NOTE_FFT) ||
                   engine.has(CUDNN_NUMERICAL_NOTE_WINOGRAD) ||
                   // Tensor cores keep all the bits of the other types.
                   (engine.has(CUDNN_NUMERICAL_NOTE_TENSOR_CORE) &&
                    problem.type == HLOC_F32);
    return !engine.has(CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS) &&
           !engine.has(CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION) &&
           (problem.allowTf32 || !isRough) &&
           !(engine.has(CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC) &&
             device.getPolicy().isDeterministic);
  }

  /// The first `count` that cuDNN can build, of those called `name` unless that
  /// is empty. The fallback list serves only if the heuristics give too few.
  Status findPlans(size_t count, std::string_view name = "") {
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
        int64_t size =
            plan.readInteger(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE);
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

  void keep(size_t index, const std::string &reason) {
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
    return device.getTuningFile().add(key, plans[0].engine.name);
  }

  Status runCandidate(size_t index, void *const *addresses) override {
    // A pack cannot change, but only a caller's buffer ever moves.
    if (!pack.get() || pack.getStatus() != CUDNN_STATUS_SUCCESS ||
        !std::equal(packed, packed + numOperands + 1, addresses)) {
      constexpr int64_t kIds[kMaxOperands] = {0, 1, 2, 3};
      std::copy_n(addresses, numOperands + 1, packed);
      pack = Descriptor(dnn->api, CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
      pack.set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, std::span(kIds, numOperands))
          .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR,
               numOperands, static_cast<const void *>(packed))
          .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR,
               packed[numOperands]);
      HLOC_TRY(checkRun(pack.finalize()));
    }
    HLOC_TRY(checkRun(
        dnn->api.cudnnSetStream(dnn->handle.get(), device.getStream())));
    return checkRun(dnn->api.cudnnBackendExecute(
        dnn->handle.get(), plans[index].descriptor.get(), pack.get()));
  }

  Dnn *dnn = nullptr;
  Problem problem = {};
  int numOperands = 0;
  std::deque<Descriptor> parts;
  std::vector<cudnnBackendDescriptor_t> operations;
  Descriptor graph;
  /// A plan for each candidate, until only the chosen one is kept.
  std::vector<Candidate> candidates;
  std::vector<Plan> plans;
  /// The addresses of the operands and the workspace, as cuDNN takes them.
  Descriptor pack;
  void *packed[kMaxOperands + 1] = {};
};

} // namespace

PlannedCall planConvolution(const CallSite &site) {
  return planCall<Convolution>(site);
}

} // namespace hloc::runtime
