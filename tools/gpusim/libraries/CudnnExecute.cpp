// Executes a cuDNN plan: a convolution or one of its gradients, and then any
// additions and ReLUs. The engine's numerical notes decide how it rounds.

#include "tools/gpusim/core/NarrowFloat.h"
#include "tools/gpusim/libraries/Cudnn.h"
#include "tools/gpusim/libraries/Matrix.h"

#include <algorithm>
#include <bit>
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
    if (requireValue(place < std::min(ids.size(), addresses.size()),
                     "the variant pack lacks tensor ", tensor.id) &&
        requireValue(type != std::end(kTypes) && tensor.count == tensor.span,
                     "only packed tensors of floats are simulated"))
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

  void applyPointwise(const DnnRecord &operation) {
    const DnnRecord &function =
        *operation.getPart(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR);
    auto mode = function.get<cudnnPointwiseMode_t>(CUDNN_ATTR_POINTWISE_MODE);
    if (!requireValue(mode == CUDNN_POINTWISE_ADD ||
                          mode == CUDNN_POINTWISE_RELU_FWD,
                      "pointwise mode ", mode, " is not simulated"))
      return;
    Tensor output(*operation.getPart(CUDNN_ATTR_OPERATION_POINTWISE_YDESC));
    Values result(output.span);
    for (Name name : {CUDNN_ATTR_OPERATION_POINTWISE_XDESC,
                      CUDNN_ATTR_OPERATION_POINTWISE_BDESC}) {
      if (!operation.getPart(name))
        continue;
      Tensor input(*operation.getPart(name));
      Values given = read(input);
      forEachIndex(output.dims, 0, [&](const auto &index) {
        int64_t from = 0, to = 0;
        for (size_t d = 0; d < index.size(); ++d) {
          from += index[d] % input.dims[d] * input.strides[d];
          to += index[d] * output.strides[d];
        }
        result[to] += given[from];
      });
    }
    bool keepsNan =
        function.get<cudnnNanPropagation_t>(
            CUDNN_ATTR_POINTWISE_NAN_PROPAGATION) == CUDNN_PROPAGATE_NAN;
    for (double &value : result)
      if (mode == CUDNN_POINTWISE_RELU_FWD &&
          (keepsNan ? value <= 0 : !(value > 0)))
        value = 0;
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
