// Slices come first and gathers last, so that what moves in between is small.

#include "passes/partition/Reshard.h"
#include "ir/base/Dims.h"
#include "ir/base/ElementTypes.h"

namespace hloc {

bool isNested(int64_t size, ArrayRef<Axis> axes, ArrayRef<Axis> more) {
  return axes.empty() ||
         getShardSize(size, axes) ==
             getShardSize(size, concat(axes, more)) * countPlaces(more);
}

int64_t getShardBytes(RankedTensorType whole, const Sharding &sharding) {
  return product(getShardShape(whole.getShape(), sharding)) *
         getElementBytes(whole.getElementType());
}

Reshard::Reshard(RankedTensorType whole, const Sharding &from, Sharding to)
    : whole(whole), now(from), goal(std::move(to)) {
  while (now != goal)
    if (!slice() && !exchange() && !sliceAndPermute() && !permuteForGather())
      gather();
}

bool Reshard::isBroadcast(const Step &step) const {
  return step.to < 0 && step.after[step.from].empty() &&
         whole.getDimSize(step.from) == 1;
}

void Reshard::move(ArrayRef<Axis> axes, int64_t from, int64_t to) {
  Step step = {now, {}, Axes(axes), from, to};
  if (from >= 0)
    now[from].pop_back_n(axes.size());
  if (to >= 0)
    now[to].append(step.axes);
  step.after = now;
  auto count = double(countPlaces(step.axes));
  if (from >= 0)
    bytes += double(getShardBytes(whole, step.before)) * (count - 1) /
             (to >= 0 || isBroadcast(step) ? count : 1);
  // Neighbouring steps of one kind are one.
  if (!steps.empty() && from < 0 && steps.back().from < 0 &&
      steps.back().to == to) {
    steps.back().axes.append(step.axes);
    steps.back().after = now;
  } else {
    steps.push_back(std::move(step));
  }
}

void Reshard::permuteTo(const Sharding &after) {
  if (after == now)
    return;
  bytes += double(getShardBytes(whole, now));
  steps.push_back({std::exchange(now, after), after});
}

size_t Reshard::countExcess(size_t dim) const {
  return now[dim].end() - std::ranges::mismatch(now[dim], goal[dim]).in1;
}

ArrayRef<Axis> Reshard::getMissing(size_t dim) const {
  return countExcess(dim) == 0 ? ArrayRef(goal[dim]).drop_front(now[dim].size())
                               : ArrayRef<Axis>();
}

bool Reshard::canDrop(size_t dim, size_t count) const {
  ArrayRef<Axis> axes = now[dim];
  return isNested(whole.getDimSize(dim), axes.drop_back(count),
                  axes.take_back(count));
}

bool Reshard::slice() {
  for (size_t dim = 0; dim < now.size(); ++dim) {
    ArrayRef<Axis> missing = getMissing(dim);
    int64_t size = whole.getDimSize(dim);
    for (size_t count = missing.size(); count > 0; --count)
      if (ArrayRef<Axis> axes = missing.take_front(count);
          !overlaps(axes, listAxes(now)) && isNested(size, now[dim], axes) &&
          isNested(size, concat(now[dim], axes), missing.drop_front(count))) {
        move(axes, -1, int64_t(dim));
        return true;
      }
  }
  return false;
}

bool Reshard::exchange() {
  for (size_t from = 0; from < now.size(); ++from)
    for (size_t count = countExcess(from); count > 0; --count)
      for (size_t to = 0; to < now.size(); ++to) {
        ArrayRef<Axis> axes = ArrayRef(now[from]).take_back(count);
        ArrayRef<Axis> missing = getMissing(to);
        int64_t size = whole.getDimSize(to);
        if (startsWith(missing, axes) && canDrop(from, count) &&
            isNested(size, now[to], axes) &&
            isNested(size, concat(now[to], axes), missing.drop_front(count))) {
          move(axes, int64_t(from), int64_t(to));
          return true;
        }
      }
  return false;
}

/// Adds axes of `spare` to each dimension of `sharding` until it has as many
/// shards as that of `like`.
static bool fillUp(Sharding &sharding, const Sharding &like, Axes spare,
                   ArrayRef<int64_t> shape) {
  for (Axis axis : listAxes(sharding))
    if (!llvm::is_contained(spare, axis) && overlaps(axis, spare))
      return false;
  spare = without(spare, listAxes(sharding));
  for (auto [axes, other, size] : llvm::zip(sharding, like, shape)) {
    Axes more;
    for (Axis axis : spare)
      if (countPlaces(other) % (countPlaces(concat(axes, more)) * axis.size) ==
          0)
        more.push_back(axis);
    spare = without(spare, more);
    if (!isNested(size, axes, more))
      return false;
    axes.append(more);
    if (countPlaces(axes) != countPlaces(other))
      return false;
  }
  return true;
}

bool Reshard::sliceAndPermute() {
  Sharding finer = now;
  if (!fillUp(finer, goal, listAxes(goal), whole.getShape()))
    return false;
  for (auto [dim, axes] : llvm::enumerate(finer))
    if (axes != now[dim])
      move(ArrayRef(axes).drop_front(now[dim].size()), -1, int64_t(dim));
  permuteTo(goal);
  return true;
}

bool Reshard::permuteForGather() {
  Sharding finer = goal;
  if (llvm::all_of(
          llvm::seq(now.size()),
          [&](size_t dim) { return startsWith(now[dim], goal[dim]); }) ||
      !fillUp(finer, now, listAxes(now), whole.getShape()))
    return false;
  permuteTo(finer);
  return true;
}

void Reshard::gather() {
  // First what frees an axis that is needed elsewhere, and then only that.
  size_t chosen = 0, count = 0;
  for (size_t dim = 0; dim < now.size(); ++dim) {
    ArrayRef<Axis> excess = ArrayRef(now[dim]).take_back(countExcess(dim));
    ArrayRef<Axis> unwanted = excess;
    for (size_t i = 0; i < excess.size(); ++i)
      if (overlaps(excess[i], listAxes(goal)))
        unwanted = excess.drop_front(i + 1);
    if (unwanted.size() != excess.size() && !unwanted.empty()) {
      std::tie(chosen, count) = std::pair(dim, unwanted.size());
      break;
    }
    if (!excess.empty() && (count == 0 || !unwanted.empty()))
      std::tie(chosen, count) = std::pair(dim, excess.size());
  }
  // Only padding is in the way.
  for (size_t dim = 0; count == 0; ++dim)
    if (now[dim] != goal[dim])
      std::tie(chosen, count) = std::pair(dim, now[dim].size());
  if (!canDrop(chosen, count))
    count = now[chosen].size();
  move(ArrayRef(now[chosen]).take_back(count), int64_t(chosen), -1);
}

Value Reshard::build(HloBuilder &b, Value shard) const {
  MLIRContext *context = shard.getContext();
  for (const Step &step : steps) {
    Shape shape = getShardShape(whole.getShape(), step.after);
    GroupsAttr groups = getGroups(context, step.axes);
    if (step.to >= 0)
      shard = resize(b, shard, step.to, shape[step.to] * groups.getSize());
    if (step.from < 0 && step.to < 0) {
      // Of the copies of a shard, each device takes another.
      Axes had = listAxes(step.before), has = listAxes(step.after);
      Route route = {concat(had, without(has, had)),
                     concat(has, without(had, has))};
      shard = permute(b, shard, route.write(context));
    } else if (step.from < 0) {
      shard = sliceAt(b, shard, step.to, getPlace(b, step.axes, shape[step.to]),
                      shape[step.to]);
    } else if (isBroadcast(step)) {
      shard = permute(b, shard, Route{step.axes, {}}.write(context));
    } else {
      shard = step.to < 0 ? allGather(b, shard, groups, step.from)
                          : allToAll(b, shard, groups, step.to, step.from);
      shard = resize(b, shard, step.from, shape[step.from]);
    }
  }
  return shard;
}

} // namespace hloc
