#include "passes/fusion/StencilPlan.h"
#include "ir/analysis/Indexing.h"
#include "ir/base/Dims.h"
#include "ir/target/Remarks.h"
#include "ir/target/Thresholds.h"

#include <set>

namespace hloc {

using llvm::divideCeilSigned;

namespace {
/// How one element reads one argument.
struct Reach {
  /// For each dimension, around the ends.
  SmallVector<Interval> distances;
  /// How many elements it reads, on average.
  double reads = 0;
  bool isNear = true;
};

/// Follows one element of the results back to the arguments. A pad or a
/// concatenation takes an operand only in a part of the results, and there an
/// access that jumps, as that of a roll does, may be near after all.
class Tracer {
public:
  explicit Tracer(Block &body)
      : resultShape(shapeOf(body.back().getOperand(0))),
        shape(withoutOnes(resultShape)), cell(createIndex(context, shape)),
        reaches(body.getNumArguments()) {
    Part whole = llvm::map_to_vector(cell, std::mem_fn(&IndexExpr::getRange));
    for (Value result : body.back().getOperands())
      visit(result, reshapeIndex(context, cell, shape, shapeOf(result)), whole,
            1);
  }

  IndexContext context;
  ArrayRef<int64_t> resultShape;
  Shape shape;
  Index cell;
  SmallVector<Reach> reaches;
  /// For one element: the operations that it takes, and the size of its code.
  double cost = 0, code = 0;
  /// Whether any access to an array of that shape goes around an end.
  bool wraps = false;

private:
  /// The elements of the results for which an access happens.
  using Part = SmallVector<Interval>;

  Interval getRange(IndexExpr expr, const Part &part) {
    Interval sum = {0, 0};
    for (auto [variable, range] : llvm::zip(cell, part)) {
      int64_t stride = expr.getStride(variable.getAtom()).value_or(0);
      expr = expr - variable * stride;
      sum.min += stride * (stride < 0 ? range.max : range.min);
      sum.max += stride * (stride < 0 ? range.min : range.max);
    }
    return {sum.min + expr.getRange().min, sum.max + expr.getRange().max};
  }

  /// To where 0 <= position < size. False if nothing is left.
  bool narrow(Part &part, IndexExpr position, int64_t size) {
    for (auto [variable, range] : llvm::zip(cell, part)) {
      if (position.getStride(variable.getAtom()) != 1)
        continue;
      Interval rest = (position - variable).getRange();
      range = {std::max(range.min, -rest.max),
               std::min(range.max, size - 1 - rest.min)};
      if (range.min > range.max)
        return false;
    }
    return !getRange(position, part).isOutside(0, size);
  }

  void recordRead(BlockArgument input, const Index &index, const Part &part,
                  double frequency) {
    Reach &reach = reaches[input.getArgNumber()];
    reach.reads += frequency;
    reach.isNear &= withoutOnes(shapeOf(input)).size() == shape.size();
    size_t dim = 0;
    for (auto [position, size] : llvm::zip(index, shapeOf(input))) {
      if (size == 1 || !reach.isNear)
        continue;
      Interval distance = getRange(position - cell[dim], part);
      int64_t turns = llvm::divideFloorSigned(distance.min + size / 2, size);
      distance = {distance.min - turns * size, distance.max - turns * size};
      wraps |= turns != 0 && shapeOf(input) == resultShape;
      if (dim == reach.distances.size())
        reach.distances.push_back(distance);
      Interval &all = reach.distances[dim++];
      all = {std::min(all.min, distance.min), std::max(all.max, distance.max)};
      reach.isNear = all.isWithin(-kMaxStencilReach, kMaxStencilReach + 1);
    }
  }

  void visitParts(ConcatenateOp op, Index index, const Part &part,
                  double frequency) {
    IndexExpr &position = index[op.getDimension()];
    IndexExpr rest = position;
    for (Value input : op.getInputs()) {
      int64_t size = shapeOf(input)[op.getDimension()];
      position = size == 1 ? rest * 0 : rest;
      if (Part inside = part; narrow(inside, rest, size))
        visit(input, index, inside,
              frequency * double(size) /
                  double(shapeOf(op)[op.getDimension()]));
      rest = rest - size;
    }
  }

  void visit(Value value, const Index &index, const Part &part,
             double frequency) {
    Shape key = {
        int64_t(reinterpret_cast<intptr_t>(value.getAsOpaquePointer()))};
    for (IndexExpr position : index)
      key.push_back(reinterpret_cast<intptr_t>(position.getAsOpaquePointer()));
    for (Interval range : part)
      key.append({range.min, range.max});
    if (code > kMaxKernelCode || !seen.insert(key).second)
      return;
    Operation *op = value.getDefiningOp();
    code += op ? double(getElementCost(op)) : 1;
    if (!op)
      return recordRead(cast<BlockArgument>(value), index, part, frequency);
    auto reduce = dyn_cast<ReduceOp>(op);
    cost += frequency * double(getElementCost(op)) *
            double(reduce ? product(getReducedShape(reduce)) : 1);
    if (reduce)
      code += kMaxInlineReduction;
    if (auto concatenate = dyn_cast<ConcatenateOp>(op))
      return visitParts(concatenate, index, part, frequency);
    for (auto [i, access] :
         llvm::enumerate(getOperandAccesses(context, op, index))) {
      Part inside = part;
      bool happens = true;
      if (auto pad = dyn_cast<PadOp>(op); pad && i == 0)
        for (auto [position, size, low, holes] :
             llvm::zip(index, shapeOf(access.operand), pad.getEdgePaddingLow(),
                       pad.getInteriorPadding()))
          happens =
              happens && (holes != 0 || narrow(inside, position - low, size));
      if (happens)
        visit(access.operand, access.index, inside,
              frequency * access.frequency);
    }
  }

  std::set<Shape> seen;
};

/// Times are in simple operations of one multiprocessor.
struct TileSearch {
  /// Tries every tile that begins with `layout.cells`.
  void tryTiles(StencilLayout layout) {
    size_t dim = layout.cells.size();
    if (dim == shape.size())
      return trySteps(layout);
    // A row of threads is whole warps, unless the array has no such row.
    bool isLast = dim + 1 == shape.size();
    int64_t room = kSharedBytes / tiledBytes / product(layout.cells);
    int64_t reach = layout.high[dim] - layout.low[dim];
    int64_t enough = shape[dim] + std::min(trips - 1, kMaxStencilReach) * reach;
    layout.cells.push_back(0);
    int64_t unit = isLast ? kWarpSize : 1, choicesInOctave = reach == 0 ? 1 : 4;
    for (int64_t side = unit; side < std::min(enough, room);
         side += std::max<int64_t>(
             llvm::bit_floor(uint64_t(side)) / choicesInOctave, unit)) {
      layout.cells[dim] = side;
      tryTiles(layout);
    }
    layout.cells[dim] = enough;
    if (enough <= room)
      tryTiles(layout);
  }

  void trySteps(StencilLayout layout) {
    int64_t cells = product(layout.cells),
            side = layout.cells[layout.getRunDim()];
    int64_t &run = layout.run = divideCeilSigned(cells, kMaxStencilThreads);
    while (run < side && side % run != 0)
      ++run;
    int64_t loaded = product(layout.getBuffer());
    if (run > side || run * resultBytes > kMaxStencilRunBytes ||
        double(run) * code > kMaxStencilCode ||
        loaded * tiledBytes > kSharedBytes - kSpareBytes)
      return;
    for (; layout.steps <= trips; ++layout.steps) {
      int64_t tiles = 1;
      Shape core = layout.getCore();
      if (*llvm::min_element(core) < 1)
        return;
      for (auto [size, kept] : llvm::zip(shape, core))
        tiles *= divideCeilSigned(size, kept);
      // A row of the buffer begins and ends in the middle of a sector.
      double waste = 1 + double(kVectorBytes * 2) /
                             double(layout.getBuffer().back() * tiledBytes);
      double bytes = double(loaded * tiledBytes) * waste +
                     double(product(core) * resultBytes);
      // Too few threads cannot keep a multiprocessor busy.
      double work = double(layout.steps * std::max(cells, run * kBlockSize));
      double time =
          estimate(divideCeilSigned(trips, layout.steps), double(tiles),
                   bytes * kOperationsForByte + work * cellCost);
      if (time < bestTime) {
        bestTime = time;
        best = layout;
      }
    }
  }

  static double estimate(int64_t launches, double blocks, double each) {
    constexpr double kLaunch = kLaunchWork * kMemoryCost * kOperationsForByte;
    return double(launches) *
           (kLaunch +
            std::max(blocks * kBlockSize / kWantedThreads, 1.0) * each);
  }

  /// Each buffer is aligned.
  static constexpr int64_t kSpareBytes = kMaxKernelResults * kVectorBytes;

  ArrayRef<int64_t> shape;
  int64_t trips;
  /// For one cell.
  int64_t tiledBytes = 0, resultBytes = 0;
  double cellCost = 0, code = 0;
  double bestTime = 0;
  std::optional<StencilLayout> best;
};
} // namespace

/// The cells of a run share what they read along it.
static double countLoadsInRun(const Reach &reach) {
  for (auto [dim, distance] : llvm::enumerate(reach.distances))
    if (dim + 1 < reach.distances.size() && distance.min != distance.max)
      return std::max(reach.reads - double(distance.max - distance.min), 1.0);
  return reach.reads;
}

static bool hasOnlyShortReductions(Block &body) {
  return llvm::all_of(body.getOps<ReduceOp>(), [](ReduceOp reduce) {
    return product(getReducedShape(reduce)) < kMinSharedColumn;
  });
}

std::optional<StencilPlan> planStencil(Block &body, int64_t trips,
                                       Operation *subject) {
  ValueRange results = body.back().getOperands();
  if (sizeOf(results[0]) <= kLaunchWork ||
      withoutOnes(shapeOf(results[0])).size() > kMaxStencilRank ||
      !hasOnlyShortReductions(body))
    return std::nullopt;
  Tracer tracer(body);
  size_t rank = tracer.shape.size(), fields = trips > 1 ? results.size() : 0;
  StencilPlan plan = {{}, {Shape(rank, 0), Shape(rank, 0)}};
  TileSearch search = {tracer.shape, trips};
  search.code = tracer.code;
  double plainBytes = 0, untiledBytes = 0, sharedAccesses = 0;
  bool hasNeighbours = false;
  for (auto [input, reach] : llvm::zip(body.getArguments(), tracer.reaches)) {
    bool isField = input.getArgNumber() < fields;
    if (isField && !reach.isNear)
      return std::nullopt;
    int64_t bytes = getElementBytes(elementOf(input));
    // What is broadcast comes from the cache.
    double traffic =
        reach.reads * double(bytes) *
        std::min(double(sizeOf(input)) / double(sizeOf(results[0])), 1.0);
    plainBytes += traffic;
    // Cells beyond an end then count, and there its torus would not be theirs.
    if (fields != 0 && tracer.wraps && shapeOf(input) != tracer.resultShape)
      reach.isNear = false;
    if (!isField &&
        (!reach.isNear || reach.reads * double(trips) < kMinTiledReads ||
         plan.tiled.size() == kMaxKernelResults)) {
      untiledBytes += traffic;
      continue;
    }
    plan.tiled.push_back(input);
    search.tiledBytes += bytes;
    sharedAccesses += countLoadsInRun(reach) + isField;
    for (auto [low, high, distance] :
         llvm::zip(plan.layout.low, plan.layout.high, reach.distances)) {
      low = std::min(low, distance.min);
      high = std::max(high, distance.max);
      hasNeighbours |= distance.min != distance.max;
    }
  }
  if (!hasNeighbours)
    return std::nullopt;
  if (tracer.code > kMaxKernelCode) {
    decline(subject, "stencil tiles", "one element takes too much code");
    return std::nullopt;
  }

  // Arithmetic, shared memory and global memory work side by side.
  search.cellCost = std::max({tracer.cost + sharedAccesses,
                              sharedAccesses * kSharedAccessCost,
                              untiledBytes * kOperationsForByte});
  for (Value result : results)
    search.resultBytes +=
        std::max(getElementBytes(elementOf(result)), kBankBytes);
  search.bestTime = TileSearch::estimate(
      trips, double(sizeOf(results[0])) / kBlockSize,
      kBlockSize * (tracer.cost + (plainBytes + double(search.resultBytes)) *
                                      kOperationsForByte));
  search.tryTiles(plan.layout);
  if (!search.best) {
    decline(subject, "stencil tiles",
            "their halos would cost more than they save");
    return std::nullopt;
  }
  plan.layout = *search.best;
  return plan;
}

} // namespace hloc
