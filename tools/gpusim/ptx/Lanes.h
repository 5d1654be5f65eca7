// Builds the handler of an instruction from a function of one lane's values:
//
//   lift<int32_t, int32_t, int32_t>([](int32_t a, int32_t b) { return a & b; })

#ifndef HLOC_TOOLS_GPUSIM_PTX_LANES_H
#define HLOC_TOOLS_GPUSIM_PTX_LANES_H

#include "tools/gpusim/core/NarrowFloat.h"
#include "tools/gpusim/ptx/Launch.h"

#include <bit>
#include <type_traits>
#include <utility>

namespace hloc::gpusim {

template <typename T>
inline constexpr bool kIsNarrow =
    std::is_same_v<T, Half> || std::is_same_v<T, BFloat>;

template <typename T>
T fromBits(uint64_t bits) {
  if constexpr (std::is_same_v<T, float>)
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  else if constexpr (std::is_same_v<T, double>)
    return std::bit_cast<double>(bits);
  else if constexpr (kIsNarrow<T>)
    return {static_cast<uint16_t>(bits)};
  else if constexpr (std::is_same_v<T, bool>)
    return bits & 1;
  else
    return static_cast<T>(bits);
}

template <typename T>
uint64_t toBits(T value) {
  if constexpr (std::is_same_v<T, float>)
    return std::bit_cast<uint32_t>(value);
  else if constexpr (std::is_same_v<T, double>)
    return std::bit_cast<uint64_t>(value);
  else if constexpr (kIsNarrow<T>)
    return value.bits;
  else
    return static_cast<uint64_t>(value);
}

template <typename Visit>
void forEachLane(Mask lanes, Visit visit) {
  for (; lanes; lanes &= lanes - 1)
    visit(std::countr_zero(lanes));
}

inline Mask gatherPredicate(const Warp &warp, Row row) {
  const uint64_t *values = warp.getRow(row);
  Mask set = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    set |= static_cast<Mask>(values[lane] & 1) << lane;
  return set;
}

/// A lifted function may take the instruction's mode as its last parameter.
struct Mode {
  uint32_t value;
};

template <typename Function, typename Result, typename... Sources>
void runLanes(Warp &warp, const Instruction &instruction, Mask lanes) {
  [&]<size_t... Index>(std::index_sequence<Index...>) {
    uint64_t *result = warp.getRow(instruction.rows[0]);
    const uint64_t *sources[] = {warp.getRow(instruction.rows[Index + 1])...};
    Mode mode{instruction.mode};
    auto runLane = [&](unsigned lane) {
      if constexpr (std::is_invocable_v<Function, Sources..., Mode>)
        result[lane] = toBits(static_cast<Result>(
            Function()(fromBits<Sources>(sources[Index][lane])..., mode)));
      else
        result[lane] = toBits(static_cast<Result>(
            Function()(fromBits<Sources>(sources[Index][lane])...)));
    };
    if (lanes != ~Mask{0})
      return forEachLane(lanes, runLane);
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      runLane(lane);
  }(std::index_sequence_for<Sources...>());
}

template <typename Result, typename... Sources, typename Function>
Handler lift(Function) {
  return runLanes<Function, Result, Sources...>;
}

/// Calls `pick` with a value of the C++ type for a 16, 32 or 64-bit integer.
/// These return null for any other type.
template <typename Pick>
Handler forUnsigned(Type type, Pick pick) {
  if (type.isFloat() || type.bits < 16)
    return nullptr;
  return type.bits == 16   ? pick(uint16_t{})
         : type.bits == 32 ? pick(uint32_t{})
                           : pick(uint64_t{});
}

template <typename Pick>
Handler forInteger(Type type, Pick pick) {
  if (type.kind != Type::Signed || type.bits < 16)
    return forUnsigned(type, pick);
  return type.bits == 16   ? pick(int16_t{})
         : type.bits == 32 ? pick(int32_t{})
                           : pick(int64_t{});
}

template <typename Pick>
Handler forFloat(Type type, Pick pick) {
  if (!type.isFloat())
    return nullptr;
  if (type.bits == 16)
    return type.kind == Type::Float ? pick(Half{}) : pick(BFloat{});
  return type.bits == 32 ? pick(float{}) : pick(double{});
}

/// Narrow floats are computed in double, which is wide enough to round twice.
template <typename T>
auto widen(T value) {
  if constexpr (kIsNarrow<T>)
    return static_cast<double>(value);
  else
    return value;
}

/// Rounds to nearest. A GPU gives one NaN, except in f64.
template <typename T, typename Wide>
T narrow(Wide value) {
  if constexpr (kIsNarrow<T>)
    return T::round(value);
  else if constexpr (std::is_same_v<T, float>)
    return std::isnan(value) ? fromBits<float>(0x7fffffff)
                             : static_cast<float>(value);
  else
    return value;
}

} // namespace hloc::gpusim

#endif
