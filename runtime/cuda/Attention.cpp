// Attention, through cuDNN. Its fused engines take one graph of small
// operations, which must be spelled exactly so.

#include "runtime/cuda/DnnCall.h"

#include <array>
#include <bit>
#include <cmath>

namespace hloc::runtime {
namespace {

using Dims = std::array<int64_t, 4>;

class Attention final : public DnnCall {
public:
  using DnnCall::DnnCall;

  Status plan(const CallSite &) {
    scale = std::bit_cast<float>(uint32_t(problem.scale_bits));
    HLOC_TRY(open(problem.type, /*allowTf32=*/false));
    describeGraph();
    HLOC_TRY(finishGraph());
    // Each engine takes a second or so to compile, so none is tried in vain.
    return takeFirstPlan();
  }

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
    addresses[count++] = getOperand(buffers, int(call.num_buffers) - 1);
    return execute(0, {addresses, count});
  }

  hloc_abi_attention problem = {};

private:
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

  int64_t nextVirtualId = 100;
  /// cuDNN reads these on the host, when the call is queued.
  alignas(HLOC_ABI_GPU_IO_ALIGNMENT) float scale = 1;
  alignas(HLOC_ABI_GPU_IO_ALIGNMENT) float masked = -INFINITY;
};

} // namespace

PlannedCall planAttention(const CallSite &site) {
  return planCall<Attention>(site);
}

} // namespace hloc::runtime
