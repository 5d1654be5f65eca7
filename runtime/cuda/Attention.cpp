// Attention, through cuDNN. Its fused engines take one graph of small
// operations, which must be spelled exactly so.

#include "runtime/cuda/DnnCall.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace hloc::runtime {

using Dims = std::array<int64_t, 4>;

/// What all the calls of one shape share. Each engine takes a second or so to
/// compile, and a model has the same attention in every layer.
class AttentionPlan final : public DnnCall {
public:
  AttentionPlan(const CallSite &site, const hloc_abi_attention &problem)
      : DnnCall(site), problem(getShape(problem)) {}

  bool serves(const hloc_abi_attention &other) const {
    hloc_abi_attention shape = getShape(other);
    return std::memcmp(&shape, &problem, sizeof(shape)) == 0;
  }

  Status plan() {
    HLOC_TRY(open(problem.type, /*allowTf32=*/false));
    describeGraph();
    HLOC_TRY(finishGraph());
    return takeFirstPlan();
  }

  /// Given the address of each tensor, and then the workspace.
  Status run(void *const *addresses) override {
    return execute(0, {addresses, size_t(call.num_buffers + 1 +
                                         (problem.is_causal != 0))});
  }

private:
  /// Without what is given when the plan runs.
  static hloc_abi_attention getShape(hloc_abi_attention problem) {
    problem.scale_bits = problem.q.offset = problem.k.offset =
        problem.v.offset = 0;
    return problem;
  }

  Descriptor &addDense(int64_t id, cudnnDataType_t type, Dims dims,
                       Storage storage) {
    Dims strides = {dims[1] * dims[2] * dims[3], dims[2] * dims[3], dims[3], 1};
    return addTensor(id, type, dims, strides, storage);
  }

  /// An intermediate value, with `columns` for each query.
  Descriptor &addRows(int64_t columns,
                      cudnnDataType_t type = CUDNN_DATA_FLOAT) {
    return addDense(nextVirtualId++, type,
                    {problem.batch, problem.heads, problem.queries, columns},
                    Storage::Virtual);
  }

  Descriptor &addScalar(int64_t id) {
    return addDense(id, CUDNN_DATA_FLOAT, {1, 1, 1, 1}, Storage::ByValue);
  }

  Descriptor &addMatmul(const Descriptor &a, const Descriptor &b,
                        Descriptor &c) {
    Descriptor &product = add(CUDNN_BACKEND_MATMUL_DESCRIPTOR);
    product
        .set(CUDNN_ATTR_MATMUL_COMP_TYPE, CUDNN_TYPE_DATA_TYPE,
             CUDNN_DATA_FLOAT)
        .finalize();
    addOperation(add(CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR)
                     .set(CUDNN_ATTR_OPERATION_MATMUL_DESC, product)
                     .set(CUDNN_ATTR_OPERATION_MATMUL_ADESC, a)
                     .set(CUDNN_ATTR_OPERATION_MATMUL_BDESC, b)
                     .set(CUDNN_ATTR_OPERATION_MATMUL_CDESC, c));
    return c;
  }

  Descriptor &addReduction(cudnnReduceTensorOp_t op, const Descriptor &input) {
    Descriptor &reduction = add(CUDNN_BACKEND_REDUCTION_DESCRIPTOR);
    reduction
        .set(CUDNN_ATTR_REDUCTION_OPERATOR, CUDNN_TYPE_REDUCTION_OPERATOR_TYPE,
             op)
        .set(CUDNN_ATTR_REDUCTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE,
             CUDNN_DATA_FLOAT)
        .finalize();
    Descriptor &output = addRows(1);
    addOperation(add(CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR)
                     .set(CUDNN_ATTR_OPERATION_REDUCTION_DESC, reduction)
                     .set(CUDNN_ATTR_OPERATION_REDUCTION_XDESC, input)
                     .set(CUDNN_ATTR_OPERATION_REDUCTION_YDESC, output));
    return output;
  }

  Descriptor *apply(cudnnPointwiseMode_t mode,
                    std::initializer_list<const Descriptor *> inputs) {
    return &addPointwise({mode}, inputs, addRows(problem.keys));
  }

  Descriptor *maskLaterKeys(const Descriptor *scores, int64_t maskedId) {
    auto addIndices = [&](int64_t axis) {
      return &addPointwise({.mode = CUDNN_POINTWISE_GEN_INDEX, .axis = axis},
                           {scores}, addRows(problem.keys, CUDNN_DATA_INT32));
    };
    Descriptor &isSeen =
        addPointwise({CUDNN_POINTWISE_CMP_GE, CUDNN_DATA_BOOLEAN},
                     {addIndices(2), addIndices(3)},
                     addRows(problem.keys, CUDNN_DATA_BOOLEAN));
    return apply(CUDNN_POINTWISE_BINARY_SELECT,
                 {scores, &addScalar(maskedId), &isSeen});
  }

  Descriptor &addSoftmax(const Descriptor *scores) {
    Descriptor &largest = addReduction(CUDNN_REDUCE_TENSOR_MAX, *scores);
    Descriptor *powers = apply(
        CUDNN_POINTWISE_EXP, {apply(CUDNN_POINTWISE_SUB, {scores, &largest})});
    Descriptor &total = addReduction(CUDNN_REDUCE_TENSOR_ADD, *powers);
    // What a gradient would need. Without it no engine knows the graph.
    Descriptor &log = addPointwise({CUDNN_POINTWISE_LOG}, {&total}, addRows(1));
    addPointwise({CUDNN_POINTWISE_ADD}, {&largest, &log}, addRows(1));
    return addPointwise({CUDNN_POINTWISE_DIV}, {powers, &total},
                        addRows(problem.keys, getType(problem.type)));
  }

  void describeGraph() {
    const hloc_abi_attention &p = problem;
    auto addArray = [&](int64_t id, Dims dims, Dims strides) -> Descriptor & {
      return addTensor(id, getType(p.type), dims, strides, Storage::Device);
    };
    int64_t resultId = call.num_buffers - 2, row = p.heads * p.features;
    Descriptor *scores = &addMatmul(
        addArray(0, {p.batch, p.heads, p.queries, p.depth},
                 {p.q.batch_stride, p.q.head_stride, p.q.position_stride, 1}),
        addArray(1, {p.batch, p.key_heads, p.depth, p.keys},
                 {p.k.batch_stride, p.k.head_stride, 1, p.k.position_stride}),
        addRows(p.keys));
    scores = apply(CUDNN_POINTWISE_MUL, {scores, &addScalar(resultId + 1)});
    if (p.bias_type)
      scores =
          apply(CUDNN_POINTWISE_ADD,
                {scores,
                 &addDense(3, getType(p.bias_type),
                           {p.bias_batch, p.bias_heads, p.bias_queries, p.keys},
                           Storage::Device)});
    if (p.is_causal)
      scores = maskLaterKeys(scores, resultId + 2);
    Descriptor &weights = addSoftmax(scores);
    addMatmul(
        weights,
        addArray(2, {p.batch, p.key_heads, p.keys, p.features},
                 {p.v.batch_stride, p.v.head_stride, p.v.position_stride, 1}),
        addArray(resultId, {p.batch, p.heads, p.queries, p.features},
                 {p.queries * row, p.features, row, 1}));
  }

  hloc_abi_attention problem;
  int64_t nextVirtualId = 100;
};

namespace {

class Attention final : public LibraryCall {
public:
  using LibraryCall::LibraryCall;

  Status plan(const CallSite &site) {
    scale = std::bit_cast<float>(uint32_t(problem.scale_bits));
    Result<Dnn *> dnn = device.getDnn();
    HLOC_TRY(dnn);
    auto &known = (*dnn)->attentionPlans;
    auto found = std::ranges::find_if(
        known, [&](const auto &other) { return other->serves(problem); });
    bool isNew = found == known.end();
    shared = isNew ? std::make_shared<AttentionPlan>(site, problem) : *found;
    if (isNew) {
      HLOC_TRY(shared->plan());
      known.push_back(shared);
    }
    scratchSize = shared->getScratchSize();
    choice = shared->getChoice() + (isNew ? "" : ", as planned before");
    return {};
  }

  bool isCapturable() const override { return true; }

  Status run(void *const *buffers) override {
    const int64_t offsets[] = {problem.q.offset, problem.k.offset,
                               problem.v.offset, 0, 0};
    void *addresses[8];
    size_t count = 0;
    for (int i = 0; i + 1 < call.num_buffers; ++i)
      addresses[count++] = getOperand(buffers, i) +
                           offsets[i] * hloc_element_type_size(problem.type);
    addresses[count++] = &scale;
    if (problem.is_causal)
      addresses[count++] = &masked;
    addresses[count] = getOperand(buffers, int(call.num_buffers) - 1);
    return shared->run(addresses);
  }

  hloc_abi_attention problem = {};

private:
  std::shared_ptr<AttentionPlan> shared;
  /// cuDNN reads these on the host, when the call is queued.
  alignas(HLOC_ABI_GPU_IO_ALIGNMENT) float scale = 1;
  alignas(HLOC_ABI_GPU_IO_ALIGNMENT) float masked = -INFINITY;
};

} // namespace

PlannedCall planAttention(const CallSite &site) {
  return planCall<Attention>(site);
}

} // namespace hloc::runtime
