// A scatter of integers by atomics, whose order cannot change the result.
//
// Atomics on one address take turns, and two things keep that short. A thread
// combines its updates for as long as they go to one bin, and a block has bins
// of its own in shared memory if they fit.

#include "compiler/codegen/cuda/GpuKernels.h"
#include "compiler/codegen/cuda/blocks/Exchanges.h"
#include "ir/analysis/Reductions.h"
#include "ir/hloc/BlockOps.h"

#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

namespace hloc {

using Atomic = llvm::AtomicRMWInst;

static Atomic::BinOp getAtomicOp(Operation *monoid) {
  bool isSigned = !isUnsigned(elementOf(monoid->getResult(0)));
  return llvm::TypeSwitch<Operation *, Atomic::BinOp>(monoid)
      .Case([](AddOp) { return Atomic::Add; })
      .Case([](AndOp) { return Atomic::And; })
      .Case([](OrOp) { return Atomic::Or; })
      .Case([](XorOp) { return Atomic::Xor; })
      .Case([&](MaxOp) { return isSigned ? Atomic::Max : Atomic::UMax; })
      .Case([&](MinOp) { return isSigned ? Atomic::Min : Atomic::UMin; });
}

namespace {
class HistogramEmitter {
public:
  HistogramEmitter(KernelEmitter &kernel, GpuLaunch &launch)
      : kernel(kernel), launch(launch), nest(launch.nest), b(nest.b),
        op(cast<HistogramOp>(kernel.getRootOp())),
        monoid(getMonoidOp(op.getBody())),
        neutral(b, getSplatElement(b, getIdentity(monoid)).value),
        bins(kernel.outputs[0]),
        width(std::gcd(sizeOf(op.getUpdates()),
                       kVectorBytes / getElementBytes(bins.element))),
        vectors(sizeOf(op.getUpdates()) / width) {}

  void emit() {
    using llvm::divideCeilSigned;
    int64_t leastShare = divideCeilSigned(kMinUpdatesForBin * bins.size, width);
    bool hasOwnBins =
        leastShare <= vectors && launch.hasRoom(getTensorBytes(op.getBins()));
    steps = std::min(divideCeilSigned(vectors, 2 * kWantedThreads),
                     kMaxHistogramSteps);
    if (hasOwnBins)
      steps = std::max(steps, divideCeilSigned(leastShare, kBlockSize));
    stepsInTrip = kernel.work.isShort ? std::min(steps, kStepsInTrip) : 1;
    steps = llvm::alignTo(steps, stepsInTrip);

    launch.chooseThreads(kBlockSize);
    launch.forEachBlock(
        divideCeilSigned(vectors, steps * kBlockSize), [&](IndexExpr block) {
          if (!hasOwnBins)
            return applyUpdates(block, bins);
          Memory own = launch.allocate(bins.element, bins.size);
          launch.forEachInBlock(
              bins.size, [&](IndexExpr bin) { own.store(nest, bin, neutral); });
          launch.synchronize();
          applyUpdates(block, own);
          launch.synchronize();
          launch.forEachInBlock(bins.size, [&](IndexExpr bin) {
            Lanes sum(b, own.loadInBounds(nest, bin).value);
            applyIf(sum.differs(neutral), bins, nest.emit(bin), sum);
          });
        });
  }

private:
  void applyIf(Lanes condition, const Memory &target, Lanes bin, Lanes update) {
    nest.branch(condition & (bin < bins.size), [&] {
      updateAtomically(nest, target,
                       nest.bind(bin.resize(64, false), {0, bins.size - 1}),
                       getAtomicOp(monoid), update);
    });
  }

  /// The offsets and the updates, one by one.
  SmallVector<std::pair<Lanes, Lanes>> loadTrip(IndexExpr firstStep) {
    SmallVector<std::pair<Lanes, Lanes>> loaded;
    for (int64_t step = 0; step < stepsInTrip; ++step) {
      IndexExpr vector = (firstStep + step) * kBlockSize + launch.getThread();
      IndexExpr at =
          nest.keepBelow(vector, vectors) * width + nest.createLanes(width);
      Lanes offsets(b, kernel.elements.emit(op.getOffsets(), at).value);
      offsets = offsets.unless(~nest.isWithin(vector, 0, vectors), bins.size);
      llvm::Value *updates = kernel.elements.emit(op.getUpdates(), at).value;
      for (int64_t lane = 0; lane < width; ++lane)
        loaded.emplace_back(offsets.wrap(getLane(b, offsets, lane)),
                            offsets.wrap(getLane(b, updates, lane)));
    }
    return loaded;
  }

  void applyUpdates(IndexExpr block, const Memory &target) {
    Lanes none =
        neutral.wrap(getZero(b, elementOf(op.getOffsets())).value) + bins.size;
    Elements last = nest.loop(
        nest.getConstant(0), nest.getConstant(steps), stepsInTrip,
        {none, neutral}, [&](IndexExpr step, Elements pending) {
          Lanes bin(b, pending[0].value), sum(b, pending[1].value);
          for (auto [offset, update] : loadTrip(block * steps + step)) {
            Lanes changes = offset.differs(bin);
            applyIf(changes, target, bin, sum);
            sum = sum.wrap(
                kernel.elements
                    .emitRegion(op.getBody(),
                                {sum.unless(changes, neutral), update})[0]
                    .value);
            bin = offset;
          }
          return Elements{bin, sum};
        });
    applyIf({b, b.getTrue()}, target, {b, last[0].value}, {b, last[1].value});
  }

  KernelEmitter &kernel;
  GpuLaunch &launch;
  LoopNest &nest;
  LlvmBuilder &b;
  HistogramOp op;
  Operation *monoid;
  Lanes neutral;
  const Memory &bins;
  /// A thread takes `steps` vectors of `width` updates.
  int64_t width, vectors, steps = 0, stepsInTrip = 0;
};
} // namespace

void emitHistogramKernel(KernelEmitter &kernel, GpuLaunch &launch) {
  HistogramEmitter(kernel, launch).emit();
}

} // namespace hloc
