// Attention, with the online form of its softmax.
//
// A block has some rows of one head, and goes through its keys a step at a
// time. Each row keeps its largest score so far, and its sums relative to that.
// A step's values arrive while its scores are multiplied, and the next step's
// keys while those become weights.

#include "compiler/codegen/cuda/blocks/Exchanges.h"
#include "compiler/codegen/cuda/products/Products.h"
#include "compiler/codegen/cuda/products/WarpProduct.h"
#include "compiler/codegen/scalar/MathFunctions.h"
#include "ir/hloc/Annotations.h"
#include "ir/target/Hardware.h"
#include "ir/target/ProductTiles.h"

#include "llvm/IR/IntrinsicsNVPTX.h"

#include <numbers>

namespace hloc {

using llvm::divideCeilSigned;
namespace intrinsic = llvm::Intrinsic;

/// So far below a row's largest score, a weight is 0 even in f64.
constexpr double kVanishingGap = 1024;

namespace {
/// What a lane carries from step to step.
struct Progress {
  static Progress unpack(ArrayRef<Element> all, size_t rows) {
    return {Elements(all.take_front(rows)), Elements(all.slice(rows, rows)),
            Elements(all.drop_front(2 * rows))};
  }
  Elements pack() const {
    return llvm::to_vector<2>(
        llvm::concat<const Element>(largest, totals, sums));
  }

  /// A total is of this lane's columns only.
  Elements largest, totals, sums;
};

class AttentionEmitter {
public:
  AttentionEmitter(KernelEmitter &kernel, GpuLaunch &launch)
      : kernel(kernel), launch(launch), nest(kernel.nest), b(nest.b),
        op(cast<AttentionOp>(kernel.getRootOp())),
        element(elementOf(op.getKeys())), sum(op.getSumType()),
        multiplier(element, op.getTensorCores()), sizes(AttentionSizes::of(op)),
        tile{(*op.getTile())[0], (*op.getTile())[1], (*op.getTile())[2],
             (*op.getTile())[3]},
        rows(tile.warps * tile.warpRows),
        steps(divideCeilSigned(sizes.keys, tile.keys * tile.splits)),
        queries(allocate(rows, getDepth(), true)),
        keys(allocate(tile.keys, getDepth(), true)),
        values(allocate(llvm::alignTo(sizes.features, multiplier.columnUnit),
                        tile.keys, false)),
        weights(allocate(keepsWeightsInRegisters(multiplier) ? 0 : rows,
                         tile.keys, true)),
        scoring(takeRowsTimes(keys)), mixing(takeRowsTimes(values)),
        keyLanes(nest.createLanes(scoring.columns.run)) {}

  void emit() {
    ArrayRef<int64_t> q = shapeOf(op.getQueries());
    Limits limits = kernel.getLimits();
    auto limit = [&](int64_t size, int64_t stride) {
      return Domain(nest, size, limits, stride * sizes.features).flatten();
    };
    neededRows = Domain(q[2]) * limit(q[3], q[1] * q[2]);
    neededKeys = Domain(nest, sizes.keys, getLimits(op, kSummedLimitsAttr));
    Domain down(divideCeilSigned(sizes.rows, rows));
    down.ends[0] = neededRows.count().ceilDiv(rows);
    Domain order =
        limit(q[0], q[1] * sizes.rows) * limit(q[1], q[2]) * tile.splits * down;
    launch.forEachBlock(order.count(), [&](IndexExpr block) {
      Index at = order.locate(nest, block);
      head = {at[0], at[1]};
      split = at[2];
      firstStep = split * steps;
      numSteps = nest.getConstant(steps);
      if (!neededKeys.isWhole()) {
        Size all = neededKeys.count().ceilDiv(tile.keys);
        firstStep = nest.getShare(split, all, tile.splits);
        numSteps = nest.getShare(split + 1, all, tile.splits) - firstStep;
      }
      // Under a causal mask the last rows take longest, so they start first.
      top = (down.isWhole() ? at[3] * -1 + (down.bounds[0] - 1) : at[3]) * rows;
      IndexExpr zero = nest.getConstant(0);
      fill(queries,
           {op.getQueries(), head, top, zero, neededRows, sizes.depth});
      fetchKeys(zero);
      finish(goThroughKeys());
    });
  }

private:
  int64_t getDepth() {
    return llvm::alignTo(sizes.depth, multiplier.depthUnit);
  }

  SharedTile allocate(int64_t positions, int64_t depth, bool isDepthLast) {
    SharedTile::Layout layout = {element, positions, depth, isDepthLast,
                                 multiplier.usesTensorCores};
    return {launch, layout, launch.allocate(layout.getBytes())};
  }

  WarpProduct takeRowsTimes(const SharedTile &rhs) {
    IndexExpr first = launch.getThread().floorDiv(kWarpSize) * tile.warpRows;
    return {launch, sum,
            LanePositions(launch, queries.layout, first, tile.warpRows, false),
            LanePositions(launch, rhs.layout, nest.getConstant(0),
                          rhs.layout.positions, true)};
  }

  void fill(const SharedTile &to, const TileSource &source) {
    to.store(to.fetch(kernel, source));
    commitCopies(b);
  }

  IndexExpr getFirstKey(IndexExpr step) {
    return (firstStep + step) * tile.keys;
  }

  void fetchKeys(IndexExpr step) {
    fill(keys, {op.getKeys(), head, getFirstKey(step), nest.getConstant(0),
                neededKeys, sizes.depth});
  }

  void awaitTile() {
    awaitCopies(b, 0);
    launch.synchronize();
  }

  Lanes getNumber(double value) {
    return {b, llvm::ConstantFP::get(getRegisterType(b, sum), value)};
  }

  /// The group and the query of one of this lane's rows.
  Index getRow(int64_t i) {
    return delinearize(clampInto(nest, top + scoring.rows[i], neededRows),
                       shapeOf(op.getQueries()).slice(2, 2));
  }

  Progress goThroughKeys() {
    size_t count = scoring.rows.count;
    Elements carried =
        Progress{Elements(count, getNumber(-HUGE_VAL)),
                 Elements(count, getNumber(0)), mixing.getZeros()}
            .pack();
    carried.push_back(b.getInt32(0));
    carried = nest.loopWhile(
        carried,
        [&](Elements state) -> llvm::Value * {
          Lanes step(b, state.pop_back_val().value);
          Lanes remains = step < nest.emit(numSteps).resize(32, false);
          return op.getFinite()
                     ? remains & matters(step, Progress::unpack(state, count))
                     : remains;
        },
        [&](Elements state) {
          Lanes step(b, state.pop_back_val().value);
          state = doStep(nest.bind(step.resize(64, false), {0, steps - 1}),
                         Progress::unpack(state, count))
                      .pack();
          state.push_back(step + 1);
          return state;
        });
    awaitCopies(b, 0);
    carried.pop_back();
    return Progress::unpack(carried, count);
  }

  /// Whether the keys from `step` on can change any row of the block.
  Lanes matters(Lanes step, const Progress &progress) {
    Lanes first = step.resize(64, false) * tile.keys;
    Lanes result = ~Lanes(b, kernel.elements.emit(op.getFinite(), head).value);
    double hidden = op.getHiddenAttr().getValueAsDouble();
    for (auto [i, largest] : llvm::enumerate(progress.largest))
      result = result | (first <= nest.emit(getRow(int64_t(i))[1])) |
               ~(Lanes(b, largest.value) - hidden > kVanishingGap);
    return result.wrap(
        b.CreateIntrinsic(intrinsic::nvvm_barrier_cta_red_or_aligned_all,
                          {b.getInt32(0), result}));
  }

  Progress doStep(IndexExpr step, Progress progress) {
    awaitTile();
    fill(values, {op.getValues(), head, nest.getConstant(0), getFirstKey(step),
                  neededKeys, sizes.features});
    Elements scores = scoring.addProducts(scoring.getZeros(), queries, keys);
    awaitTile();
    nest.branch(nest.isWithin(numSteps - step, 2, steps + 1), [&] {
      fetchKeys(nest.bind(nest.emit(step + 1), {1, steps - 1}));
    });

    for (int64_t i = 0; i < scoring.rows.count; ++i) {
      for (int64_t j = 0; j < scoring.columns.count; j += scoring.columns.run)
        scoring.setRun(scores, i, j,
                       emitScore(scoring.getRun(scores, i, j), getRow(i),
                                 getFirstKey(step) + scoring.columns[j]));
      weigh(MutableArrayRef(scores).slice(i * scoring.columns.count,
                                          scoring.columns.count),
            i, progress);
    }
    progress.sums = mix(progress.sums, scores);
    return progress;
  }

  Element emitScore(Element product, const Index &row, IndexExpr key) {
    Index index = head;
    index.append(row);
    index.push_back(clampRun(nest, key, scoring.columns.run, sizes.keys) +
                    keyLanes);
    Elements arguments = {product};
    for (Value extra : op.getExtras())
      arguments.push_back(kernel.elements.emit(extra, index));
    Element score = kernel.elements.emitRegion(op.getScore(), arguments)[0];
    if (FloatAttr hidden = op.getHiddenAttr())
      score = select(b, nest.isWithin(row[1] - key - keyLanes, 0, INT32_MAX),
                     score, getNumber(hidden.getValueAsDouble()));
    return select(b, nest.isBelow(key + keyLanes, neededKeys.count()), score,
                  getNumber(-HUGE_VAL));
  }

  Lanes emitPower(Lanes x) {
    // Its error of 2 ulp in f32 is lost when the weight is narrowed.
    return multiplier.usesTensorCores
               ? (x * std::numbers::log2e).call(intrinsic::nvvm_ex2_approx)
               : emitExp(x);
  }

  /// Turns the scores of one row into weights. The largest passes over a NaN,
  /// whose own weight then spoils the row.
  void weigh(MutableArrayRef<Element> scores, int64_t row, Progress &progress) {
    auto larger = [](Lanes x, Lanes y) { return x.call(intrinsic::maxnum, y); };
    Lanes before(b, progress.largest[row].value), largest = before;
    for (Element score : scores)
      largest = larger(largest, {b, score.value});
    largest = scoring.combineRow(largest, larger);
    Lanes shift = largest.unless(largest.equals(-HUGE_VAL), 0);
    Lanes scale = emitPower(before - shift);
    Lanes total = Lanes(b, progress.totals[row].value) * scale;
    for (Element &score : scores) {
      score = emitPower(Lanes(b, score.value) - shift);
      total = total + Lanes(b, score.value);
    }
    for (Element &each :
         MutableArrayRef(progress.sums)
             .slice(row * mixing.columns.count, mixing.columns.count))
      each = Lanes(b, each.value) * scale;
    progress.largest[row] = largest;
    progress.totals[row] = total;
  }

  Elements mix(const Elements &sums, const Elements &powers) {
    if (keepsWeightsInRegisters(multiplier))
      return mixing.addProducts(sums, powers, values);
    for (int64_t i = 0; i < scoring.rows.count; ++i)
      for (int64_t j = 0; j < scoring.columns.count; j += scoring.columns.run)
        weights.memory.store(
            nest,
            weights.getOffset(scoring.rows[i], scoring.columns[j] + keyLanes),
            scoring.getRun(powers, i, j));
    // A warp reads only its own rows.
    synchronizeWarp(b);
    return mixing.addProducts(sums, weights, values);
  }

  void finish(const Progress &progress) {
    ArrayRef<int64_t> q = shapeOf(op.getQueries());
    for (int64_t i = 0; i < scoring.rows.count; ++i) {
      Lanes total =
          scoring.combineRow({b, progress.totals[i].value}, std::plus<Lanes>());
      Lanes largest(b, progress.largest[i].value);
      if (!neededKeys.isWhole()) {
        // A sum over no keys is 0, not 0 / 0.
        Lanes isEmpty = nest.emit(nest.emit(neededKeys.count())).equals(0);
        total = total.unless(isEmpty, 1.0);
        largest = largest.unless(isEmpty, 0.0);
      }
      Index row = getRow(i);
      IndexExpr offset =
          linearize(nest.indices, {split, head[0], row[1], head[1], row[0]},
                    {tile.splits, q[0], q[3], q[1], q[2]});
      nest.branch(nest.isBelow(top + scoring.rows[i], neededRows.count()), [&] {
        writeRow(progress.sums, i, offset, total);
        if (tile.splits > 1)
          nest.branch(nest.isWithin(scoring.columns.place, 0, 1), [&] {
            kernel.outputs[1].store(nest, offset, total);
            kernel.outputs[2].store(nest, offset, largest);
          });
      });
    }
  }

  void writeRow(const Elements &sums, int64_t i, IndexExpr row, Lanes total) {
    const Memory &output = kernel.outputs[0];
    int64_t run = sizes.features % mixing.columns.run ? 1 : mixing.columns.run;
    for (int64_t j = 0; j < mixing.columns.count; j += run) {
      Lanes result(b, run == 1 ? sums[i * mixing.columns.count + j].value
                               : mixing.getRun(sums, i, j).value);
      if (tile.splits == 1)
        result = result / splatTo(b, total, run);
      IndexExpr feature = mixing.columns[j];
      nest.branch(nest.isWithin(feature, 0, sizes.features), [&] {
        output.store(nest,
                     row * sizes.features + feature + nest.createLanes(run),
                     convert(b, result, sum, output.element));
      });
    }
  }

  KernelEmitter &kernel;
  GpuLaunch &launch;
  LoopNest &nest;
  LlvmBuilder &b;
  AttentionOp op;
  Type element, sum;
  Multiplier multiplier;
  AttentionSizes sizes;
  AttentionTile tile;
  /// Of a block.
  int64_t rows, steps;
  SharedTile queries, keys, values, weights;
  WarpProduct scoring, mixing;
  IndexExpr keyLanes;
  Domain neededRows, neededKeys;

  /// Where the block is.
  Index head;
  IndexExpr split, top, firstStep, numSteps;
};
} // namespace

void emitAttention(KernelEmitter &kernel, GpuLaunch &launch) {
  launch.chooseThreads(
      cast<AttentionOp>(kernel.getRootOp()).getTile()->front() * kWarpSize);
  AttentionEmitter(kernel, launch).emit();
}

} // namespace hloc
