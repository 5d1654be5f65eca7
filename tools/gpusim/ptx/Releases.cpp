#include "tools/gpusim/ptx/Releases.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace hloc::gpusim {

bool Releases::Node::covers(Touch earlier, Touch later) const {
  if (earlier.block != by.block ||
      (by.strength == Strength::StrongInBlock && later.block != by.block))
    return false;
  return earlier.time < blockTime ||
         (earlier.thread == by.thread && earlier.time <= by.time) ||
         (earlier.thread / kWarpSize == by.thread / kWarpSize &&
          earlier.time < warpTime);
}

ReleaseId Releases::join(ReleaseId first, ReleaseId second) {
  if (!first || !second || first == second)
    return std::max(first, second);
  nodes.push_back({.parents = {first, second}});
  return nodes.size() - 1;
}

ReleaseId Releases::release(BlockOrder &order, unsigned thread,
                            Strength scope) {
  BlockClock &clock = order.clock;
  uint64_t lastMeeting = clock.start;
  if (thread < clock.lastMeeting.size())
    lastMeeting =
        std::max(lastMeeting, std::ranges::max(clock.lastMeeting[thread]));
  nodes.push_back({order.getTouch(thread, scope),
                   static_cast<uint32_t>(clock.lastBarrier - clock.start),
                   static_cast<uint32_t>(lastMeeting - clock.start),
                   {order.acquired}});
  ++clock.now;
  return nodes.size() - 1;
}

void Releases::acquire(BlockOrder &order, unsigned thread, ReleaseId id) {
  if (!id)
    return;
  order.acquisitions.push_back({order.getTouch(thread), id});
  order.acquired = join(id, order.acquired);
}

void Releases::fence(BlockOrder &order, unsigned thread, Ordering ordering) {
  BlockOrder::Thread &state = order.threads[thread];
  if (ordering.acquires)
    acquire(order, thread, std::exchange(state.seen, 0));
  if (!ordering.releases)
    return;
  // A fence for the block takes nothing from an earlier one for the GPU.
  ReleaseId kept =
      ordering.strength == Strength::StrongInBlock ? state.lastFence : 0;
  state.lastFence = join(release(order, thread, ordering.strength), kept);
}

void Releases::passFlag(BlockOrder &order, unsigned thread, uint64_t address,
                        MemoryOp op, Ordering ordering) {
  if (nodes.size() == 1 && !ordering.releases)
    return;
  BlockOrder::Thread &state = order.threads[thread];
  auto flag = flags.find(address);
  ReleaseId held =
      flag == flags.end() || op == MemoryOp::Store ? 0 : flag->second;
  if (ordering.acquires)
    acquire(order, thread, held);
  else
    state.seen = join(held, state.seen);
  if (op == MemoryOp::Load)
    return;
  ReleaseId own = ordering.releases ? release(order, thread, ordering.strength)
                                    : state.lastFence;
  // An atomic passes on what the flag held, and a store does not.
  flags[address] = join(own, held);
}

bool Releases::orders(BlockOrder &order, Touch earlier, Touch later) {
  if (auto known = order.found.find(earlier.block);
      known != order.found.end() &&
      order.isOrderedByBarriers(known->second.by, later) &&
      nodes[known->second.release].covers(earlier, later))
    return true;
  std::vector<BlockOrder::Acquisition> queue;
  for (const auto &acquisition : std::views::reverse(order.acquisitions))
    if (order.isOrderedByBarriers(acquisition.by, later))
      queue.push_back(acquisition);
  ++searches;
  for (size_t i = 0; i < queue.size(); ++i) {
    auto [by, id] = queue[i];
    Node &node = nodes[id];
    if (std::exchange(node.lastSearch, searches) == searches)
      continue;
    order.found[node.by.block] = queue[i];
    if (node.covers(earlier, later))
      return true;
    for (ReleaseId parent : node.parents)
      if (parent)
        queue.push_back({by, parent});
  }
  return false;
}

} // namespace hloc::gpusim
