#include "tools/gpusim/nccl/Signature.h"

#include "tools/gpusim/core/Machine.h"
#include "tools/gpusim/core/NarrowFloat.h"

#include <cstring>

namespace hloc::gpusim {
namespace {

/// In the order of CallKind.
constexpr CallPattern kPatterns[] = {
    {.name = "ncclAllReduce", .reduces = true},
    {.name = "ncclReduce", .reduces = true, .onlyToRoot = true},
    {.name = "ncclReduceScatter", .scatters = true, .reduces = true},
    {.name = "ncclAllGather", .gathers = true},
    {.name = "ncclGather", .gathers = true, .onlyToRoot = true},
    {.name = "ncclScatter", .scatters = true, .onlyFromRoot = true},
    {.name = "ncclAlltoAll", .scatters = true, .gathers = true},
    {.name = "ncclBroadcast", .onlyFromRoot = true},
    {.name = "ncclCommSplit", .gathers = true},
    {.name = "ncclSend"},
    {.name = "ncclRecv"},
};

constexpr const char *kReductionNames[ncclNumOps] = {
    "ncclSum", "ncclProd", "ncclMax", "ncclMin", "ncclAvg"};

/// Integers wrap. NCCL's kernels use fmax and fmin, which drop a NaN.
template <typename T>
T combine(ncclRedOp_t reduction, T left, T right) {
  if constexpr (std::is_class_v<T>) {
    return T::round(combine(reduction, static_cast<double>(left),
                            static_cast<double>(right)));
  } else if constexpr (std::is_floating_point_v<T>) {
    return reduction == ncclMax    ? std::fmax(left, right)
           : reduction == ncclMin  ? std::fmin(left, right)
           : reduction == ncclProd ? left * right
                                   : left + right;
  } else {
    auto getBits = [](T value) { return static_cast<uint64_t>(value); };
    return reduction == ncclMax    ? std::max(left, right)
           : reduction == ncclMin  ? std::min(left, right)
           : reduction == ncclProd ? T(getBits(left) * getBits(right))
                                   : T(getBits(left) + getBits(right));
  }
}

template <typename T>
T divide(T value, int divisor) {
  if constexpr (std::is_class_v<T>)
    return T::round(static_cast<double>(value) / divisor);
  else
    return value / divisor;
}

template <typename T>
Bytes reduceAs(ncclRedOp_t reduction, std::span<const Bytes> parts) {
  Bytes result(parts[0].size());
  int size = parts.size();
  size_t first = mixBits(getSettings().seed) % size;
  // An average divides floats before the sum, and integers after it.
  bool dividesFirst = reduction == ncclAvg && !std::is_integral_v<T>;
  for (size_t offset = 0; offset < result.size(); offset += sizeof(T)) {
    T total{};
    for (int step = 0; step < size; ++step) {
      T value;
      std::memcpy(&value, &parts[(first + step) % size][offset], sizeof(T));
      if (dividesFirst)
        value = divide(value, size);
      total = step == 0 ? value : combine(reduction, total, value);
    }
    if (reduction == ncclAvg && !dividesFirst)
      total = divide(total, size);
    std::memcpy(&result[offset], &total, sizeof(T));
  }
  return result;
}

struct ElementType {
  const char *name;
  uint64_t size;
  Bytes (*reduce)(ncclRedOp_t, std::span<const Bytes>) = nullptr;
};

/// In the order of ncclDataType_t.
constexpr ElementType kTypes[] = {
    {"ncclInt8", 1, reduceAs<int8_t>},
    {"ncclUint8", 1, reduceAs<uint8_t>},
    {"ncclInt32", 4, reduceAs<int32_t>},
    {"ncclUint32", 4, reduceAs<uint32_t>},
    {"ncclInt64", 8, reduceAs<int64_t>},
    {"ncclUint64", 8, reduceAs<uint64_t>},
    {"ncclFloat16", 2, reduceAs<Half>},
    {"ncclFloat32", 4, reduceAs<float>},
    {"ncclFloat64", 8, reduceAs<double>},
    {"ncclBfloat16", 2, reduceAs<BFloat>},
    {"ncclFloat8e4m3", 1},
    {"ncclFloat8e5m2", 1},
};

} // namespace

const CallPattern &Signature::getPattern() const {
  return kPatterns[static_cast<size_t>(kind)];
}

uint64_t Signature::getElementSize() const {
  return static_cast<size_t>(type) < std::size(kTypes) ? kTypes[type].size : 0;
}

Signature Signature::getCounterpart() const {
  Signature other = *this;
  if (!isCollective())
    other.kind = kind == CallKind::Send ? CallKind::Recv : CallKind::Send;
  return other;
}

std::string Signature::describe() const {
  const CallPattern &pattern = getPattern();
  if (kind == CallKind::Split)
    return pattern.name;
  return concat(
      pattern.name, "(", count, " x ", kTypes[type].name,
      pattern.reduces ? concat(", ", kReductionNames[reduction]) : "",
      pattern.onlyFromRoot || pattern.onlyToRoot ? concat(", root ", root) : "",
      ")");
}

bool canReduce(ncclDataType_t type) { return kTypes[type].reduce != nullptr; }

Bytes reduce(const Signature &signature, std::span<const Bytes> parts) {
  return kTypes[signature.type].reduce(signature.reduction, parts);
}

} // namespace hloc::gpusim
