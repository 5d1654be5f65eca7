// Executes a cuDNN plan, one operation after another. The engine's numerical
// notes decide how a convolution rounds.

#include "tools/gpusim/core/NarrowFloat.h"
#include "tools/gpusim/libraries/Cudnn.h"
#include "tools/gpusim/libraries/Matrix.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <thread>

namespace hloc::gpusim {
namespace {

using Name = DnnRecord::Name;
using Values = std::vector<double>;

/// N, C and three spatial dimensions; the missing ones are last, and 1.
struct Tensor {
  explicit Tensor(const DnnRecord &record)
      : id(record.get<int64_t>(CUDNN_ATTR_TENSOR_UNIQUE_ID)),
        dims(record.getList<int64_t>(CUDNN_ATTR_TENSOR_DIMENSIONS)),
        strides(record.getList<int64_t>(CUDNN_ATTR_TENSOR_STRIDES)) {
    dims.resize(5, 1);
    strides.resize(5, 0);
    for (size_t d = 0; d < dims.size(); ++d) {
      count *= dims[d];
      span += (dims[d] - 1) * strides[d];
    }
  }

  /// A dimension of size 1 is repeated.
  int64_t getOffset(const std::array<int64_t, 5> &index) const {
    int64_t offset = 0;
    for (size_t d = 0; d < index.size(); ++d)
      offset += index[d] % dims[d] * strides[d];
    return offset;
  }

  int64_t id;
  std::vector<int64_t> dims, strides;
  int64_t count = 1, span = 1;
};

struct Direction {
  cudnnBackendDescriptorType_t kind;
  Name alpha, beta, geometry;
  /// x, w and y, and which of them it writes.
  std::array<Name, 3> tensors;
  size_t output;
};

#define HLOC_DIRECTION(kind, name, x, w, y, output)                            \
  {CUDNN_BACKEND_OPERATION_CONVOLUTION_##kind##_DESCRIPTOR,                    \
   CUDNN_ATTR_OPERATION_CONVOLUTION_##name##_ALPHA,                            \
   CUDNN_ATTR_OPERATION_CONVOLUTION_##name##_BETA,                             \
   CUDNN_ATTR_OPERATION_CONVOLUTION_##name##_CONV_DESC,                        \
   {CUDNN_ATTR_OPERATION_CONVOLUTION_##name##_##x,                             \
    CUDNN_ATTR_OPERATION_CONVOLUTION_##name##_##w,                             \
    CUDNN_ATTR_OPERATION_CONVOLUTION_##name##_##y},                            \
   output}

constexpr Direction kDirections[] = {
    HLOC_DIRECTION(FORWARD, FORWARD, X, W, Y, 2),
    HLOC_DIRECTION(BACKWARD_DATA, BWD_DATA, DX, W, DY, 0),
    HLOC_DIRECTION(BACKWARD_FILTER, BWD_FILTER, X, DW, DY, 1)};

/// Calls `visit(index)` for each position in the dimensions from `first` on.
template <typename Visit>
void forEachIndex(const std::vector<int64_t> &dims, size_t first, Visit visit) {
  std::array<int64_t, 5> index{};
  for (size_t d = dims.size(); d > first;) {
    visit(index);
    for (d = dims.size(); d > first && ++index[d - 1] == dims[d - 1]; --d)
      index[d - 1] = 0;
  }
}

/// Calls `visit(ix, iw, iy)` with the offsets of each x, w and y that meet.
template <typename Visit>
void forEachProduct(const DnnRecord &geometry, const Tensor &x, const Tensor &w,
                    const Tensor &y, Visit visit) {
  auto getList = [&](Name name) {
    std::vector<int64_t> list = geometry.getList<int64_t>(name);
    list.resize(3);
    return list;
  };
  auto strides = getList(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES),
       dilations = getList(CUDNN_ATTR_CONVOLUTION_DILATIONS),
       padding = getList(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS);
  bool isFlipped = geometry.get<cudnnConvolutionMode_t>(
                       CUDNN_ATTR_CONVOLUTION_CONV_MODE) == CUDNN_CONVOLUTION;
  int64_t depth = w.dims[1], perGroup = w.dims[0] / (x.dims[1] / depth);
  int64_t stepOfX = x.strides[1], stepOfW = w.strides[1];
  forEachIndex(y.dims, 2, [&](const auto &position) {
    forEachIndex(w.dims, 2, [&](const auto &offset) {
      int64_t ix = 0, iw = 0, iy = 0;
      for (size_t d = 2; d < 5; ++d) {
        int64_t at = position[d] * strides[d - 2] +
                     offset[d] * dilations[d - 2] - padding[d - 2];
        if (at < 0 || at >= x.dims[d])
          return;
        ix += at * x.strides[d];
        iw +=
            (isFlipped ? w.dims[d] - 1 - offset[d] : offset[d]) * w.strides[d];
        iy += position[d] * y.strides[d];
      }
      for (int64_t k = 0; k < w.dims[0]; ++k) {
        int64_t group = ix + k / perGroup * depth * stepOfX;
        for (int64_t n = 0; n < y.dims[0]; ++n) {
          int64_t atX = group + n * x.strides[0], atW = iw + k * w.strides[0];
          int64_t atY = iy + n * y.strides[0] + k * y.strides[1];
          for (int64_t c = 0; c < depth; ++c)
            visit(atX + c * stepOfX, atW + c * stepOfW, atY);
        }
      }
    });
  });
}

class Execution {
public:
  Execution(Context &context, std::shared_ptr<DnnRecord> planned,
            const DnnRecord &pack)
      : plan(std::move(planned)),
        operations(getGraph(*plan)->parts[CUDNN_ATTR_OPERATIONGRAPH_OPS]) {
    for (const auto &operation : operations)
      for (const auto &[name, parts] : operation->parts)
        if (parts[0]->kind == CUDNN_BACKEND_TENSOR_DESCRIPTOR &&
            !parts[0]->get<uint8_t>(CUDNN_ATTR_TENSOR_IS_VIRTUAL))
          resolve(context, *parts[0], pack);
    uint64_t address = pack.get<uint64_t>(CUDNN_ATTR_VARIANT_PACK_WORKSPACE);
    uint64_t bytes = plan->workspaceBytes;
    if (bytes != 0)
      workspace = resolveWorkspace(context, std::bit_cast<void *>(address),
                                   bytes, bytes);
    if (isBad(BadEngine::Overruns))
      beyond = Region::resolve(context, "the workspace", address + bytes, 4);
    for (const auto &[id, array] : arrays)
      requireValue(!workspace.overlaps(array.getRegion()),
                   "the workspace overlaps tensor ", id);
  }

  void run() {
    // So that only the checks keep a tuner from choosing the bad one.
    if (getSettings().badEngine != BadEngine::None && plan->numPlans != 0)
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    if (workspace)
      workspace.scribble();
    if (beyond && beyond.begin(Access::Write))
      beyond.write(0, "\0\0\0", 4);
    for (const auto &operation : operations) {
      const Direction *direction =
          std::ranges::find(kDirections, operation->kind, &Direction::kind);
      if (direction != std::end(kDirections))
        convolve(*operation, *direction);
      else if (operation->kind == CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR)
        multiply(*operation);
      else if (operation->kind == CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR)
        reduce(*operation);
      else if (requireValue(operation->kind ==
                                CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR,
                            "operation ", operation->kind, " is not simulated"))
        applyPointwise(*operation);
    }
  }

private:
  bool isBad(BadEngine how) const {
    return getSettings().badEngine == how && plan->numPlans == 0;
  }

  void resolve(Context &context, const DnnRecord &record,
               const DnnRecord &pack) {
    constexpr std::pair<cudnnDataType_t, cudaDataType> kTypes[] = {
        {CUDNN_DATA_HALF, CUDA_R_16F},
        {CUDNN_DATA_BFLOAT16, CUDA_R_16BF},
        {CUDNN_DATA_FLOAT, CUDA_R_32F},
        {CUDNN_DATA_DOUBLE, CUDA_R_64F}};
    const auto *type = std::ranges::find(
        kTypes, record.get<cudnnDataType_t>(CUDNN_ATTR_TENSOR_DATA_TYPE),
        [](auto row) { return row.first; });
    Tensor tensor(record);
    auto ids = pack.getList<int64_t>(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS);
    auto addresses =
        pack.getList<uint64_t>(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS);
    size_t place = std::ranges::find(ids, tensor.id) - ids.begin();
    if (!requireValue(place < std::min(ids.size(), addresses.size()),
                      "the variant pack lacks tensor ", tensor.id) ||
        !requireValue(type != std::end(kTypes),
                      "only tensors of floats are simulated"))
      return;
    if (record.get<uint8_t>(CUDNN_ATTR_TENSOR_IS_BY_VALUE)) {
      if (requireValue(!isDeviceAddress(addresses[place]) &&
                           type->second == CUDA_R_32F,
                       "a tensor by value must be a float on the host"))
        virtuals[tensor.id] = {*std::bit_cast<const float *>(addresses[place])};
    } else
      arrays.try_emplace(tensor.id, context, "a tensor",
                         std::bit_cast<void *>(addresses[place]),
                         MatrixShape{type->second, tensor.span, 1, tensor.span},
                         record.get<int64_t>(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT));
  }

  Values read(const Tensor &tensor) {
    if (auto array = arrays.find(tensor.id); array != arrays.end())
      return array->second.read<double>().values;
    requireValue(virtuals.contains(tensor.id),
                 "the operations must be listed in the order that they run");
    virtuals[tensor.id].resize(tensor.span);
    return virtuals[tensor.id];
  }

  void write(const Tensor &tensor, Values values) {
    auto array = arrays.find(tensor.id);
    if (array == arrays.end()) {
      virtuals[tensor.id] = std::move(values);
      return;
    }
    requireValue(tensor.count == tensor.span,
                 "an output with gaps is not simulated");
    for (const auto &[id, other] : arrays)
      requireValue(id == tensor.id ||
                       !other.getRegion().overlaps(array->second.getRegion()),
                   "the output overlaps tensor ", id);
    if (isBad(BadEngine::Errs))
      values.back() += 100;
    Dense<double> column(values.size(), 1);
    column.values = std::move(values);
    array->second.write(column);
  }

  static double getScalar(const DnnRecord &operation, Name name,
                          double absent) {
    return operation.getList<float>(name).size() == 1
               ? operation.get<float>(name)
               : operation.get<double>(name, absent);
  }

  void convolve(const DnnRecord &operation, const Direction &direction) {
    requireValue(getScalar(operation, direction.alpha, 1) == 1 &&
                     getScalar(operation, direction.beta, 0) == 0,
                 "only alpha = 1 and beta = 0 are simulated");
    std::vector<Tensor> tensors;
    std::array<Values, 3> values;
    for (size_t i = 0; i < values.size(); ++i) {
      const DnnRecord &record = *operation.getPart(direction.tensors[i]);
      const Tensor &tensor = tensors.emplace_back(record);
      values[i] = i == direction.output ? Values(tensor.span) : read(tensor);
      if (plan->has(CUDNN_NUMERICAL_NOTE_TENSOR_CORE) &&
          record.get<cudnnDataType_t>(CUDNN_ATTR_TENSOR_DATA_TYPE) ==
              CUDNN_DATA_FLOAT)
        for (double &value : values[i])
          value = roundToTf32(static_cast<float>(value));
    }
    const DnnRecord &geometry = *operation.getPart(direction.geometry);
    auto forEach = [&](auto visit) {
      forEachProduct(geometry, tensors[0], tensors[1], tensors[2], visit);
    };
    double *x = values[0].data(), *w = values[1].data(), *y = values[2].data();
    if (direction.output == 0)
      forEach(
          [=](int64_t ix, int64_t iw, int64_t iy) { x[ix] += w[iw] * y[iy]; });
    else if (direction.output == 1)
      forEach(
          [=](int64_t ix, int64_t iw, int64_t iy) { w[iw] += x[ix] * y[iy]; });
    else
      forEach(
          [=](int64_t ix, int64_t iw, int64_t iy) { y[iy] += x[ix] * w[iw]; });

    // Atomic additions in another order move the last bit or two.
    bool isWide = geometry.get<cudnnDataType_t>(
                      CUDNN_ATTR_CONVOLUTION_COMP_TYPE) == CUDNN_DATA_DOUBLE;
    if (plan->has(CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC))
      for (double &value : values[direction.output])
        value *=
            1 + (isWide ? 0x1p-52 : 0x1p-23) * (double(nextRandom() % 3) - 1);
    write(tensors[direction.output], std::move(values[direction.output]));
  }

  /// Neighbouring heads of A share one of B, if that has fewer.
  void multiply(const DnnRecord &operation) {
    Tensor a(*operation.getPart(CUDNN_ATTR_OPERATION_MATMUL_ADESC)),
        b(*operation.getPart(CUDNN_ATTR_OPERATION_MATMUL_BDESC)),
        c(*operation.getPart(CUDNN_ATTR_OPERATION_MATMUL_CDESC));
    if (!requireValue(c.dims[4] == 1 && a.dims[3] == b.dims[2] &&
                          a.dims[2] == c.dims[2] && b.dims[3] == c.dims[3],
                      "only products of rank 4 are simulated"))
      return;
    Values left = read(a), right = read(b), result(c.span);
    forEachIndex(c.dims, 0, [&](const auto &index) {
      int64_t row = a.getOffset({index[0], index[1], index[2]});
      int64_t column = b.getOffset(
          {index[0], index[1] / (c.dims[1] / b.dims[1]), 0, index[3]});
      double &sum = result[c.getOffset(index)];
      for (int64_t k = 0; k < a.dims[3]; ++k)
        sum += left[row + k * a.strides[3]] * right[column + k * b.strides[2]];
    });
    write(c, std::move(result));
  }

  void reduce(const DnnRecord &operation) {
    auto op = operation.getPart(CUDNN_ATTR_OPERATION_REDUCTION_DESC)
                  ->get<cudnnReduceTensorOp_t>(CUDNN_ATTR_REDUCTION_OPERATOR);
    bool adds = op == CUDNN_REDUCE_TENSOR_ADD;
    requireValue(adds || op == CUDNN_REDUCE_TENSOR_MAX, "reduction ", op,
                 " is not simulated");
    Tensor input(*operation.getPart(CUDNN_ATTR_OPERATION_REDUCTION_XDESC)),
        output(*operation.getPart(CUDNN_ATTR_OPERATION_REDUCTION_YDESC));
    Values given = read(input), result(output.span, adds ? 0 : -HUGE_VAL);
    forEachIndex(input.dims, 0, [&](const auto &index) {
      double &total = result[output.getOffset(index)];
      double next = given[input.getOffset(index)];
      total = adds ? total + next : std::max(total, next);
    });
    write(output, std::move(result));
  }

  static double evaluate(cudnnPointwiseMode_t mode, std::array<double, 3> x,
                         bool keepsNan) {
    switch (mode) {
    case CUDNN_POINTWISE_ADD:
      return x[0] + x[1];
    case CUDNN_POINTWISE_SUB:
      return x[0] - x[1];
    case CUDNN_POINTWISE_MUL:
      return x[0] * x[1];
    case CUDNN_POINTWISE_DIV:
      return x[0] / x[1];
    case CUDNN_POINTWISE_EXP:
      return std::exp(x[0]);
    case CUDNN_POINTWISE_LOG:
      return std::log(x[0]);
    case CUDNN_POINTWISE_CMP_GE:
      return x[0] >= x[1];
    case CUDNN_POINTWISE_BINARY_SELECT:
      return x[2] != 0 ? x[0] : x[1];
    case CUDNN_POINTWISE_RELU_FWD:
      return (keepsNan ? x[0] <= 0 : !(x[0] > 0)) ? 0 : x[0];
    default:
      requireValue(false, "pointwise mode ", mode, " is not simulated");
      return 0;
    }
  }

  void applyPointwise(const DnnRecord &operation) {
    const DnnRecord &function =
        *operation.getPart(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR);
    auto mode = function.get<cudnnPointwiseMode_t>(CUDNN_ATTR_POINTWISE_MODE);
    auto axis = function.get<int64_t>(CUDNN_ATTR_POINTWISE_AXIS);
    bool keepsNan =
        plan->has(CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP) &&
        function.get<cudnnNanPropagation_t>(
            CUDNN_ATTR_POINTWISE_NAN_PROPAGATION) == CUDNN_PROPAGATE_NAN;
    std::vector<std::pair<Tensor, Values>> inputs;
    for (Name name : {CUDNN_ATTR_OPERATION_POINTWISE_XDESC,
                      CUDNN_ATTR_OPERATION_POINTWISE_BDESC,
                      CUDNN_ATTR_OPERATION_POINTWISE_TDESC})
      if (std::shared_ptr<DnnRecord> part = operation.getPart(name))
        inputs.emplace_back(Tensor(*part), read(Tensor(*part)));
    Tensor output(*operation.getPart(CUDNN_ATTR_OPERATION_POINTWISE_YDESC));
    Values result(output.span);
    forEachIndex(output.dims, 0, [&](const auto &index) {
      std::array<double, 3> x{};
      for (size_t i = 0; i < inputs.size(); ++i)
        x[i] = inputs[i].second[inputs[i].first.getOffset(index)];
      result[output.getOffset(index)] = mode == CUDNN_POINTWISE_GEN_INDEX
                                            ? double(index[axis])
                                            : evaluate(mode, x, keepsNan);
    });
    if (function.get<cudnnDataType_t>(CUDNN_ATTR_POINTWISE_MATH_PREC) ==
        CUDNN_DATA_FLOAT)
      for (double &value : result)
        value = static_cast<float>(value);
    write(output, std::move(result));
  }

  std::shared_ptr<DnnRecord> plan;
  std::vector<std::shared_ptr<DnnRecord>> operations;
  std::map<int64_t, DeviceMatrix> arrays;
  std::map<int64_t, Values> virtuals;
  Region workspace, beyond;
};

} // namespace

void enqueuePlan(Context &context, CUstream stream,
                 const std::shared_ptr<DnnRecord> &plan,
                 const DnnRecord &pack) {
  enqueueRoutine(context, stream, [checked = Execution(context, plan, pack)] {
    Execution(checked).run();
  });
}

} // namespace hloc::gpusim
