#include "compiler/codegen/cuda/GpuMapping.h"
#include "compiler/codegen/cuda/blocks/Exchanges.h"
#include "compiler/codegen/kernels/ElementEmitter.h"

#include <numeric>

namespace hloc {

using llvm::divideCeilSigned;

int64_t GpuMapping::getWidth(const Workload &work, int64_t) const {
  return kVectorBytes / work.elementBytes;
}

/// Threads have no tail, so the width must divide the size.
static int64_t fitWidth(int64_t size, int64_t width) {
  return std::gcd(size, width);
}

IndexExpr GpuMapping::getLanes(int64_t width) {
  IndexExpr &known = lanes[width];
  if (!known) {
    LoopNest::Visit visit(nest, nest.getScopeOf(member));
    known = nest.createLanes(width);
  }
  return known;
}

void GpuMapping::forEachGroup(const Size &count,
                              function_ref<void(IndexExpr)> body) {
  // Few threads go in small blocks, which spreads them over the card.
  int64_t threads = launch.chooseThreads(
      std::clamp<int64_t>(llvm::PowerOf2Ceil(count.getBound() * groupSize *
                                             kBlockSize / kWantedThreads),
                          std::max(groupSize, kWarpSize), kBlockSize));
  IndexExpr thread = launch.getThread();
  member = thread.mod(groupSize);
  launch.forEachBlock(
      (count * groupSize).ceilDiv(threads), [&](IndexExpr block) {
        IndexExpr group = (block * threads + thread).floorDiv(groupSize);
        // A group leaves or stays as one, so shuffles and barriers miss no
        // thread.
        nest.branch(nest.isBelow(group, count), [&] {
          body(nest.bind(nest.emit(group), {0, count.getBound() - 1}));
        });
      });
}

Elements GpuMapping::forEachStep(IndexExpr first, int64_t step, int64_t end,
                                 Elements carried, LoopNest::LoopBody body) {
  auto writeOut = [&](IndexExpr from, int64_t count, Elements values) {
    for (int64_t i = 0; i < count; ++i)
      values = body(first + (from + i) * step, values);
    return values;
  };
  IndexExpr zero = nest.getConstant(0);
  int64_t done = maxWrittenOut ? end / step : 0;
  if (done <= maxWrittenOut) {
    carried = writeOut(zero, done, carried);
  } else {
    done -= done % kStepsInTrip;
    carried =
        nest.loop(zero, zero + done / kStepsInTrip, 1, carried,
                  [&](IndexExpr trip, const Elements &values) {
                    return writeOut(trip * kStepsInTrip, kStepsInTrip, values);
                  });
  }
  // Even for one step this is a loop: out of a branch nothing is hoisted, and
  // a reduction needs every thread.
  return nest.loop(first + done * step, zero + end, step, carried, body);
}

void GpuMapping::forEachElement(const Domain &domain, int64_t width,
                                const Workload &work,
                                function_ref<void(Index)> body) {
  width = product(domain.bounds) < kMinVectorisedElements
              ? 1
              : fitWidth(domain.bounds.back(), width);
  Domain needed = domain.inPieces(domain.bounds.size() - 1, width);
  const Shape &vectors = needed.bounds;
  auto emitVector = [&](IndexExpr number) {
    Index index = needed.locate(nest, number);
    index.back() = index.back() * width + nest.createLanes(width);
    body(index);
  };
  int64_t each = std::min(maxLines, product(vectors) / kWantedThreads);
  if (each <= 1 || !needed.isWhole())
    return forEachGroup(needed.count(), emitVector);

  int64_t line = vectors.size() > 1 ? vectors.back() : 1;
  int64_t lines = product(vectors) / line, step = divideCeilSigned(lines, each);
  maxWrittenOut = work.isShort ? kStepsInTrip : 0;
  forEachGroup(step * line, [&](IndexExpr thread) {
    IndexExpr lane = nest.createLanes(width);
    forEachStep(thread.floorDiv(line), step, lines, {},
                [&](IndexExpr at, const Elements &) {
                  Index index = delinearize(
                      at, ArrayRef(vectors).drop_back(vectors.size() > 1));
                  if (vectors.size() > 1)
                    index.push_back(thread.mod(line));
                  index.back() = index.back() * width + lane;
                  body(index);
                  return Elements();
                });
  });
}

void GpuMapping::forEachColumn(const Domain &domain, int64_t width,
                               const Workload &work,
                               function_ref<void(Index)> body) {
  width = fitWidth(domain.bounds.back(), width);
  int64_t vectors = domain.bounds.back() / width;
  memberStride = std::min<int64_t>(llvm::PowerOf2Ceil(vectors),
                                   kMinNeighbours * (width == 1 ? 2 : 1));
  groupSize = launch.chooseThreads(kBlockSize) / memberStride;
  member = launch.getThread().floorDiv(memberStride);
  maxWrittenOut = work.isShort ? kStepsInTrip : 0;
  Domain tiles =
      domain.inPieces(domain.bounds.size() - 1, width * memberStride);
  launch.forEachBlock(tiles.count(), [&](IndexExpr block) {
    Index index = tiles.locate(nest, block);
    IndexExpr column =
        index.back() * memberStride + launch.getThread().mod(memberStride);
    // Threads past the last column repeat it, for the sake of the barrier.
    Lanes last = nest.emit(column).call(llvm::Intrinsic::smin, vectors - 1);
    index.back() =
        nest.bind(last, {0, vectors - 1}) * width + nest.createLanes(width);
    nest.once(nest.isWithin(member, 0, 1) & nest.isWithin(column, 0, vectors),
              [&] { body(index); });
  });
}

int64_t GpuMapping::getGroupSize(int64_t rows, int64_t length, int64_t share) {
  int64_t size = std::max<int64_t>(
      llvm::PowerOf2Ceil(divideCeilSigned(length, share)), kMinNeighbours);
  // Few rows get a block each, if that leaves a thread an eighth of its share.
  if (rows * size < kWantedThreads)
    return length >= share / 8 * kBlockSize ? kBlockSize : kWarpSize;
  return size <= kWarpSize ? size : kBlockSize;
}

void GpuMapping::forEachRow(const Domain &rows, int64_t length,
                            const Workload &work,
                            function_ref<void(IndexExpr)> body) {
  groupSize = getGroupSize(product(rows.bounds), length, rowShare);
  maxWrittenOut = work.isShort ? kMaxKeptVectors : 0;
  forEachGroup(rows.count(),
               [&](IndexExpr row) { body(rows.getOffset(nest, row)); });
}

int64_t GpuMapping::getRowWidth(int64_t size, int64_t width) const {
  while (width > 1 && size < width * groupSize)
    width /= 2;
  return fitWidth(size, width);
}

Elements GpuMapping::forEachInRow(const Domain &line, int64_t width,
                                  Elements carried, LoopNest::LoopBody body) {
  auto doVector = [&](IndexExpr step, Elements values) {
    return body(step * width + getLanes(width), std::move(values));
  };
  return line.isWhole()
             ? forEachStep(member, groupSize, line.bounds[0] / width, carried,
                           doVector)
             : nest.loop(member, nest.emit(line.count().ceilDiv(width)),
                         groupSize, carried, doVector);
}

/// The threads of this warp that are in this group.
llvm::Value *GpuMapping::getGroupMask() {
  LlvmBuilder &b = nest.b;
  if (groupSize * memberStride >= kWarpSize)
    return b.getInt32(~0U);
  IndexExpr first = (launch.getThread() - member).mod(kWarpSize);
  return b.CreateShl(b.getInt32((1U << groupSize) - 1),
                     nest.emit(first).resize(32, false));
}

void GpuMapping::synchronize() {
  if (groupSize > kWarpSize)
    launch.synchronize();
  else
    synchronizeWarp(nest.b, getGroupMask());
}

std::optional<Memory> GpuMapping::allocateInGroup(Type element, IndexExpr first,
                                                  int64_t size) {
  IndexExpr group = launch.getThread().floorDiv(groupSize);
  int64_t total = (group.getRange().max + 1) * size;
  if (!launch.hasRoom(total * getElementBytes(element)))
    return std::nullopt;
  Memory memory = launch.allocate(element, total);
  memory.origin = first - group * size;
  return memory;
}

Elements GpuMapping::combineThreads(Elements partial, Combine combine) {
  LlvmBuilder &b = nest.b;
  int64_t span = groupSize * memberStride;
  for (int64_t distance = std::min(span, kWarpSize) / 2;
       distance >= memberStride; distance /= 2)
    partial = combine(partial, shuffle(b, partial, Shuffle::Xor,
                                       b.getInt32(distance), getGroupMask()));
  return span <= kWarpSize ? partial
                           : combineWarps(partial, groupSize, combine);
}

Elements GpuMapping::combineInOrder(Elements partial, int64_t count,
                                    Combine combine) {
  LlvmBuilder &b = nest.b;
  // Only a member that is the first of its part gets that part's result.
  for (int64_t gap = 1; gap < std::min(count, kWarpSize / memberStride);
       gap *= 2) {
    Elements both = combine(partial, shuffle(b, partial, Shuffle::Xor,
                                             b.getInt32(gap * memberStride),
                                             getGroupMask()));
    partial =
        count % (2 * gap) == 0
            ? both
            : select(b, nest.isWithin(member + gap, 0, count), both, partial);
  }
  if (groupSize * memberStride > kWarpSize)
    return combineWarps(partial, count, combine);
  IndexExpr first = launch.getThread() - member * memberStride;
  return shuffle(b, partial, Shuffle::From,
                 nest.emit(first.mod(kWarpSize)).resize(32, false),
                 getGroupMask());
}

/// Each reduction has shared memory of its own and runs once in a block, so one
/// barrier is enough.
Elements GpuMapping::combineWarps(const Elements &partial, int64_t count,
                                  Combine combine) {
  IndexExpr thread = launch.getThread(), column = thread.mod(memberStride);
  Exchange results(launch, partial,
                   groupSize * memberStride / kWarpSize * memberStride);
  results.put(nest.isWithin(thread.mod(kWarpSize), 0, memberStride),
              thread.floorDiv(kWarpSize) * memberStride + column, partial);
  Elements result = results.get(column);
  for (int64_t warp = 1; warp * kWarpSize < count * memberStride; ++warp)
    result = combine(result, results.get(column + warp * memberStride));
  return result;
}

} // namespace hloc
