// Loads, stores, atomics and fences. Threads take turns, so every access is
// seen at once; their ordering only decides what counts as a race.

#include "tools/gpusim/ptx/FloatModifiers.h"
#include "tools/gpusim/ptx/Lanes.h"
#include "tools/gpusim/ptx/MemoryAccess.h"
#include "tools/gpusim/ptx/MemoryOperands.h"

namespace hloc::gpusim {
namespace {

template <unsigned Count>
std::array<uint64_t *, Count> getRows(const Warp &warp,
                                      const Instruction &instruction) {
  std::array<uint64_t *, Count> rows;
  for (unsigned i = 0; i < Count; ++i)
    rows[i] = warp.getRow(instruction.rows[i]);
  return rows;
}

template <typename T, unsigned Count>
void runLoad(Warp &warp, const Instruction &instruction, Mask lanes) {
  auto rows = getRows<Count>(warp, instruction);
  forEachAddress(warp, instruction, lanes, sizeof(T) * Count,
                 [&](Footprint &footprint, unsigned lane, uint64_t address) {
                   std::array<T, Count> values;
                   const uint8_t *data = locate<sizeof(values), MemoryOp::Load>(
                       warp, instruction, footprint, lane, address);
                   if (!data)
                     return false;
                   std::memcpy(values.data(), data, sizeof(values));
                   for (unsigned i = 0; i < Count; ++i)
                     rows[i][lane] = toBits(values[i]);
                   return true;
                 });
}

/// Loads a named kernel parameter, at an offset that is known to be valid.
template <typename T, unsigned Count>
void runLoadParameter(Warp &warp, const Instruction &instruction, Mask lanes) {
  std::array<T, Count> values;
  std::memcpy(values.data(),
              &warp.launch->config.parameters[instruction.offset],
              sizeof(values));
  for (unsigned i = 0; i < Count; ++i) {
    uint64_t *row = warp.getRow(instruction.rows[i]);
    uint64_t bits = toBits(values[i]);
    if (lanes == ~Mask{0})
      std::fill_n(row, kWarpSize, bits);
    else
      forEachLane(lanes, [&](unsigned lane) { row[lane] = bits; });
  }
}

template <typename T, unsigned Count>
void runStore(Warp &warp, const Instruction &instruction, Mask lanes) {
  auto rows = getRows<Count>(warp, instruction);
  warp.launch->idlePolls = 0;
  forEachAddress(warp, instruction, lanes, sizeof(T) * Count,
                 [&](Footprint &footprint, unsigned lane, uint64_t address) {
                   std::array<T, Count> values;
                   for (unsigned i = 0; i < Count; ++i)
                     values[i] = static_cast<T>(rows[i][lane]);
                   uint8_t *data = locate<sizeof(values), MemoryOp::Store>(
                       warp, instruction, footprint, lane, address,
                       values.data());
                   if (data)
                     std::memcpy(data, values.data(), sizeof(values));
                   return data != nullptr;
                 });
}

template <typename T, typename Update>
void runAtomic(Warp &warp, const Instruction &instruction, Mask lanes) {
  auto rows = getRows<3>(warp, instruction);
  forEachAddress(warp, instruction, lanes, sizeof(T),
                 [&](Footprint &footprint, unsigned lane, uint64_t address) {
                   uint8_t *data = locate<sizeof(T), MemoryOp::Atomic>(
                       warp, instruction, footprint, lane, address);
                   if (!data)
                     return false;
                   T old;
                   std::memcpy(&old, data, sizeof(T));
                   T updated = Update()(old, fromBits<T>(rows[1][lane]),
                                        fromBits<T>(rows[2][lane]));
                   if (toBits(updated) != toBits(old))
                     warp.launch->idlePolls = 0;
                   std::memcpy(data, &updated, sizeof(T));
                   rows[0][lane] = toBits(old);
                   return true;
                 });
}

Ordering takeOrdering(Decoder &decoder, bool isAlwaysStrong = false) {
  enum : int8_t { None = -1, Volatile, Relaxed, Acquire, Release, Both, Total };
  int kind = decoder.takeOneOf(
      {"volatile", "relaxed", "acquire", "release", "acq_rel", "sc"});
  bool isInBlock = decoder.takeOneOf({"cta", "gl", "gpu", "sys"}) == 0;
  decoder.take("weak");
  if (kind == None && !isAlwaysStrong)
    return {decoder.take("nc") ? Strength::ReadOnly : Strength::Weak};
  return {isInBlock ? Strength::StrongInBlock : Strength::Strong,
          kind == Acquire || kind >= Both, kind >= Release};
}

/// For an instruction whose result a thread may be waiting for.
void allowPolling(Decoder &decoder, Instruction &instruction) {
  if (instruction.ordering.strength < Strength::StrongInBlock ||
      (instruction.space != Space::Global &&
       instruction.space != Space::Generic))
    return;
  instruction.flow = Flow::Poll;
  decoder.getKernel().polls = true;
}

/// Calls `pick` with an integer of the element's size and the vector's length.
template <typename Pick>
Handler forVector(Type type, size_t count, Pick pick) {
  auto withCount = [&]<typename T>(T element) -> Handler {
    if (count == 1)
      return pick(element, std::integral_constant<unsigned, 1>());
    if (count == 2)
      return pick(element, std::integral_constant<unsigned, 2>());
    if constexpr (sizeof(T) < 8)
      return pick(element, std::integral_constant<unsigned, 4>());
    return nullptr;
  };
  if (type.bits == 8)
    return type.kind == Type::Signed ? withCount(int8_t{})
                                     : withCount(uint8_t{});
  if (type.isFloat())
    type = {Type::Bits, static_cast<uint8_t>(8 * type.getBytes())};
  return forInteger(type, withCount);
}

size_t takeVectorLength(Decoder &decoder, const Operand &values) {
  size_t count = size_t{1} << (1 + decoder.takeOneOf({"v2", "v4"}));
  if (count == values.terms.size())
    return count;
  decoder.refuse("the vector's length is wrong, or above four");
  return 1;
}

void decodeLoad(Decoder &decoder) {
  Space space = takeSpace(decoder);
  Type type = decoder.takeType();
  const Operand &values = decoder.getOperand(0);
  size_t count = takeVectorLength(decoder, values);
  Decoder::Address address = decoder.getAddress(1);
  unsigned bytes = count * type.getBytes();

  Instruction &load =
      decoder.emit(forVector(type, count,
                             []<typename T>(T, auto length) -> Handler {
                               return runLoad<T, decltype(length)::value>;
                             }),
                   {});
  for (size_t i = 0; i < count; ++i)
    load.rows[i] = decoder.resolveResult(values.terms[i]);
  setAddress(decoder, load, space, address, bytes);
  load.ordering = takeOrdering(decoder);
  allowPolling(decoder, load);

  uint64_t position = address.variable.offset + address.offset;
  if (address.space == Space::Param && address.offset >= 0 &&
      position % bytes == 0 &&
      position + bytes <= decoder.getKernel().parameterBytes) {
    load.offset = position;
    load.run =
        forVector(type, count, []<typename T>(T, auto length) -> Handler {
          return runLoadParameter<T, decltype(length)::value>;
        });
  }
}

void decodeStore(Decoder &decoder) {
  Space space = takeSpace(decoder);
  Type type = decoder.takeType();
  const Operand &values = decoder.getOperand(1);
  size_t count = takeVectorLength(decoder, values);
  Decoder::Address address = decoder.getAddress(0);
  std::array<Row, 4> rows{};
  for (size_t i = 0; i < count; ++i)
    rows[i] = decoder.resolveSource(values.terms[i], type);
  Handler handler =
      forVector(type, count, []<typename T>(T, auto length) -> Handler {
        return runStore<std::make_unsigned_t<T>, decltype(length)::value>;
      });
  Instruction &store =
      decoder.emit(handler, {rows[0], rows[1], rows[2], rows[3]});
  setAddress(decoder, store, space, address, count * type.getBytes());
  store.ordering = takeOrdering(decoder);
}

template <typename Update>
Handler liftAtomic(Type type, Update) {
  return forInteger(
      type, []<typename T>(T) -> Handler { return runAtomic<T, Update>; });
}

template <typename T>
T addFloats(T a, T b) {
  return narrow<T>(widen(a) + widen(b));
}

Handler getFloatAddition(Type type, Space space) {
  if (type.isF32() && space != Space::Shared) {
    constexpr auto kAddFlushed = [](float a, float b, float) {
      auto flush = [](float x) {
        return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.0F, x) : x;
      };
      return flush(addFloats(flush(a), flush(b)));
    };
    return runAtomic<float, decltype(kAddFlushed)>;
  }
  return forFloat(type, [&]<typename T>(T) -> Handler {
    constexpr auto kAdd = [](T a, T b, T) { return addFloats(a, b); };
    constexpr auto kAddPairs = [](uint32_t a, uint32_t b,
                                  uint32_t) -> uint32_t {
      return toBits(addFloats(fromBits<T>(a >> 16), fromBits<T>(b >> 16)))
                 << 16 |
             toBits(addFloats(fromBits<T>(a), fromBits<T>(b)));
    };
    return type.packed ? runAtomic<uint32_t, decltype(kAddPairs)>
                       : runAtomic<T, decltype(kAdd)>;
  });
}

Handler takeAtomicUpdate(Decoder &decoder, Type type, Space space) {
  decoder.take("noftz");
  if (decoder.take("add"))
    return type.isFloat() ? getFloatAddition(type, space)
                          : liftAtomic(type, [](uint64_t a, uint64_t b, auto) {
                              return a + b;
                            });
  if (decoder.take("min"))
    return liftAtomic(type,
                      [](auto a, auto b, auto) { return std::min(a, b); });
  if (decoder.take("max"))
    return liftAtomic(type,
                      [](auto a, auto b, auto) { return std::max(a, b); });
  if (decoder.take("and"))
    return liftAtomic(type, [](auto a, auto b, auto) { return a & b; });
  if (decoder.take("or"))
    return liftAtomic(type, [](auto a, auto b, auto) { return a | b; });
  if (decoder.take("xor"))
    return liftAtomic(type, [](auto a, auto b, auto) { return a ^ b; });
  if (decoder.take("exch"))
    return liftAtomic(type, [](auto, auto b, auto) { return b; });
  if (decoder.take("cas"))
    return liftAtomic(type,
                      [](auto a, auto b, auto c) { return a == b ? c : a; });
  if (decoder.take("inc"))
    return liftAtomic(type,
                      [](auto a, auto b, auto) { return a >= b ? 0 : a + 1; });
  if (decoder.take("dec"))
    return liftAtomic(
        type, [](auto a, auto b, auto) { return a == 0 || a > b ? b : a - 1; });
  return nullptr;
}

template <bool HasResult>
void decodeAtomic(Decoder &decoder) {
  Space space = takeSpace(decoder);
  Type type = decoder.takeType();
  size_t first = HasResult ? 1 : 0;
  Decoder::Address address = decoder.getAddress(first);
  Row result = HasResult ? decoder.getResult(0) : SinkRow;
  Row operand = decoder.getSource(first + 1, type);
  Row replacement = decoder.getOperandCount() > first + 2
                        ? decoder.getSource(first + 2, type)
                        : SinkRow;
  Instruction &atomic = decoder.emit(takeAtomicUpdate(decoder, type, space),
                                     {result, operand, replacement});
  setAddress(decoder, atomic, space, address, type.getBytes());
  atomic.ordering = takeOrdering(decoder, /*isAlwaysStrong=*/true);
  if (HasResult)
    allowPolling(decoder, atomic);
}

void runFence(Warp &warp, const Instruction &instruction, Mask lanes) {
  forEachLane(lanes, [&](unsigned lane) {
    warp.launch->races.releases.fence(warp.block->order, warp.getThread(lane),
                                      instruction.ordering);
  });
}

void decodeFence(Decoder &decoder) {
  Ordering ordering = takeOrdering(decoder, /*isAlwaysStrong=*/true);
  if (!ordering.acquires && !ordering.releases)
    ordering.acquires = ordering.releases = true;
  decoder.emit(runFence, {}).ordering = ordering;
}

void decodePrefetch(Decoder &decoder) {
  decoder.ignore({"global", "local", "L1", "L2"});
}

constexpr Opcode kOpcodes[] = {
    {"atom", decodeAtomic<true>}, {"fence", decodeFence},
    {"ld", decodeLoad},           {"ldu", decodeLoad},
    {"membar", decodeFence},      {"prefetch", decodePrefetch},
    {"red", decodeAtomic<false>}, {"st", decodeStore},
};

} // namespace

std::span<const Opcode> getMemoryOpcodes() { return kOpcodes; }

} // namespace hloc::gpusim
