#include "runtime/sharding/HostCollectives.h"

namespace hloc::runtime {

/// What a sum receives at once stays in a core's cache.
constexpr size_t kRoundBytes = 512 << 10, kMinSliceBytes = 4 << 10;

static size_t getElementSize(const Plan &plan) {
  return plan.collective.type == HLOC_F32 || plan.collective.type == HLOC_I32
             ? 4
             : 8;
}

/// Of what each member gives in one round.
static size_t getSliceBytes(const Plan &plan) {
  return std::min(
      plan.operandBytes,
      std::max(kRoundBytes / plan.peers.size() / 64 * 64, kMinSliceBytes));
}

template <typename Number, bool IsMax = false>
static void combine(std::byte *to, const std::byte *left,
                    const std::byte *right, size_t size) {
  auto *result = reinterpret_cast<Number *>(to);
  const auto *x = reinterpret_cast<const Number *>(left),
             *y = reinterpret_cast<const Number *>(right);
  for (size_t i = 0; i < size / sizeof(Number); ++i)
    result[i] = IsMax ? std::max(x[i], y[i]) : x[i] + y[i];
}

static auto findCombiner(const Collective &collective) {
  bool isMax = collective.kind == HLOC_COLLECTIVE_ALL_MAX;
  switch (collective.type) {
  case HLOC_F32:
    return combine<float>;
  case HLOC_F64:
    return combine<double>;
  case HLOC_I32:
    return isMax ? combine<int32_t, true> : combine<uint32_t>;
  default:
    return isMax ? combine<int64_t, true> : combine<uint64_t>;
  }
}

HostCollectives::HostCollectives(const Plans &plans, int64_t device)
    : device(device) {
  for (const auto &[call, plan] : plans) {
    sends.reserve(plan.peers.size());
    receives.reserve(plan.peers.size() + 1);
    if (plan.collective.kind <= HLOC_COLLECTIVE_SUM_SCATTER)
      scratch.resize(
          std::max(scratch.size(), plan.peers.size() * getSliceBytes(plan)));
  }
}

template <typename Sent, typename Room>
Status HostCollectives::exchange(Link &link, const Plan &plan, Sent getSent,
                                 Room getRoom) {
  sends.clear();
  receives.clear();
  for (size_t step = 1; step < plan.peers.size(); ++step) {
    size_t i = (plan.own + step) % plan.peers.size();
    if (Part part = getSent(i); part.size != 0)
      sends.push_back({plan.peers[i], part.data, part.size});
    if (Part part = getRoom(i); part.size != 0)
      receives.push_back({plan.peers[i], part.data, part.size});
  }
  return link.exchange(sends, receives, plan.tag);
}

template <typename Start>
Status HostCollectives::reduce(Link &link, const Plan &plan, std::byte *operand,
                               Start getStart, std::byte *result) {
  size_t slice = getSliceBytes(plan);
  auto *combiner = findCombiner(plan.collective);
  for (size_t done = 0; done < getStart(1); done += slice) {
    auto getSent = [&](size_t i) {
      size_t start = std::min(getStart(i) + done, getStart(i + 1));
      return Part{operand + start, std::min(slice, getStart(i + 1) - start)};
    };
    Part own = getSent(plan.own);
    auto getRoom = [&](size_t i) {
      return i == plan.own ? own : Part{&scratch[i * slice], own.size};
    };
    HLOC_TRY(exchange(link, plan, getSent, getRoom));
    // The result may be the operand, so only the last step writes it.
    std::byte *partial = &scratch[plan.own * slice];
    for (size_t i = 1; i < plan.peers.size() && own.size != 0; ++i)
      combiner(i + 1 == plan.peers.size() ? result + done : partial,
               i == 1 ? getRoom(0).data : partial, getRoom(i).data, own.size);
  }
  return {};
}

Status HostCollectives::permute(Link &link, const Plan &plan,
                                std::byte *operand, std::byte *result) {
  sends.clear();
  receives.clear();
  for (int64_t peer : plan.peers)
    sends.push_back({peer, operand, plan.operandBytes});
  if (plan.source < 0)
    std::memset(result, 0, plan.resultBytes);
  else if (plan.source == device)
    std::memcpy(result, operand, plan.resultBytes);
  else
    receives.push_back({plan.source, result, plan.resultBytes});
  return link.exchange(sends, receives, plan.tag);
}

Status HostCollectives::run(Link &link, const Plan &plan, std::byte *operand,
                            std::byte *result) {
  int64_t kind = plan.collective.kind;
  if (plan.resultBytes == 0)
    return {};
  if (kind == HLOC_COLLECTIVE_PERMUTE)
    return permute(link, plan, operand, result);
  size_t count = plan.peers.size();
  if (kind == HLOC_COLLECTIVE_ALL_GATHER ||
      kind == HLOC_COLLECTIVE_ALL_TO_ALL) {
    size_t piece = plan.resultBytes / count;
    auto getSent = [&](size_t i) {
      return Part{operand +
                      (kind == HLOC_COLLECTIVE_ALL_GATHER ? 0 : i * piece),
                  piece};
    };
    std::memcpy(result + plan.own * piece, getSent(plan.own).data, piece);
    return exchange(link, plan, getSent,
                    [&](size_t i) { return Part{result + i * piece, piece}; });
  }
  size_t unit = count * getElementSize(plan);
  size_t piece = (plan.operandBytes + unit - 1) / unit * getElementSize(plan);
  auto getStart = [&](size_t i) {
    return std::min(i * piece, plan.operandBytes);
  };
  if (kind == HLOC_COLLECTIVE_SUM_SCATTER)
    return reduce(link, plan, operand, getStart, result);
  auto getPiece = [&](size_t i) {
    return Part{result + getStart(i), getStart(i + 1) - getStart(i)};
  };
  HLOC_TRY(reduce(link, plan, operand, getStart, getPiece(plan.own).data));
  return exchange(
      link, plan, [&](size_t) { return getPiece(plan.own); }, getPiece);
}

} // namespace hloc::runtime
