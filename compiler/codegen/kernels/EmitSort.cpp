// The stages of a bitonic network, in place.
//
// A gap of a vector or more exchanges two whole vectors. The shorter gaps that
// end each run are done together in registers, with shuffles. A GPU keeps a
// block in shared memory.

#include "compiler/codegen/kernels/KernelEmitter.h"
#include "ir/hloc/Annotations.h"
#include "ir/target/DeviceModel.h"

namespace hloc {

namespace {
class SortEmitter {
public:
  explicit SortEmitter(KernelEmitter &kernel)
      : kernel(kernel), nest(kernel.nest), b(nest.b),
        op(cast<SortStagesOp>(kernel.getRootOp())),
        size(sizeOf(op.getResult(0))), block(op.getBlock().value_or(size)),
        width(!getDeviceModel(kernel.fusion).hasLanes
                  ? 1
                  : std::min(kernel.mapping.getWidth(kernel.work, 1),
                             block & -block)),
        arrays(kernel.outputs) {}

  void emit() {
    Lanes first = getStage(0), second = getStage(1);
    if (op.getBlock())
      return kernel.mapping.forEachRow(
          size / block, block, kernel.work,
          [&](IndexExpr row) { sortBlock(row * block, first, second); });
    kernel.mapping.forEachElement(
        {size / width / 2, 1}, 1, kernel.work, [&](const Index &pair) {
          exchangeVectors(nest.getConstant(0), pair[0], first, second);
        });
  }

private:
  Lanes getStage(int64_t i) {
    return Lanes(
               b,
               kernel.elements.emit(op.getStages(), nest.getConstant(i)).value)
        .resize(64, true);
  }

  /// Runs `body` on `first`, and on each `next` of it for which `holds`.
  void loopOver(Lanes first, function_ref<Lanes(Lanes)> holds,
                function_ref<Lanes(Lanes)> next,
                function_ref<void(Lanes)> body) {
    nest.loopWhile(
        {first},
        [&](Elements values) -> llvm::Value * {
          return holds({b, values[0].value});
        },
        [&](Elements values) {
          body({b, values[0].value});
          return Elements{next({b, values[0].value})};
        });
  }

  void forEachInBlock(int64_t count, function_ref<void(IndexExpr)> body) {
    kernel.mapping.forEachInRow(count, 1, {},
                                [&](IndexExpr at, const Elements &) {
                                  body(at);
                                  return Elements();
                                });
    kernel.mapping.synchronize();
  }

  void copyBlock(IndexExpr start, ArrayRef<Memory> from, ArrayRef<Memory> to) {
    for (size_t i = 0; i < from.size(); ++i)
      if (from[i].address != to[i].address)
        forEachInBlock(block, [&](IndexExpr at) {
          to[i].store(nest, start + at, from[i].loadInBounds(nest, start + at));
        });
  }

  void sortBlock(IndexExpr start, Lanes first, Lanes end) {
    for (Memory &array : arrays)
      array = kernel.mapping.allocateInGroup(array.element, start, block)
                  .value_or(array);
    copyBlock(start, kernel.outputs, arrays);
    auto sortRun = [&](Lanes run) {
      if (block > width)
        loopOver(
            run.call(llvm::Intrinsic::umin, block) >> 1,
            [&](Lanes gap) { return gap >= width; },
            [](Lanes gap) { return gap >> 1; },
            [&](Lanes gap) {
              forEachInBlock(block / width / 2, [&](IndexExpr pair) {
                exchangeVectors(start, pair, run, gap);
              });
            });
      if (width > 1)
        forEachInBlock(block / width, [&](IndexExpr vector) {
          exchangeLanes(start + vector * width + nest.createLanes(width), run);
        });
    };
    loopOver(
        first, [&](Lanes run) { return run < end; },
        [](Lanes run) { return run << 1; }, sortRun);
    copyBlock(start, arrays, kernel.outputs);
  }

  Elements load(IndexExpr offset) {
    return llvm::map_to_vector<2>(arrays, [&](const Memory &memory) {
      return memory.loadInBounds(nest, offset);
    });
  }

  void store(IndexExpr offset, const Elements &elements) {
    for (auto [memory, element] : llvm::zip(arrays, elements))
      memory.store(nest, offset, element);
  }

  Lanes goesBefore(const Elements &lhs, const Elements &rhs) {
    Elements arguments;
    for (auto [left, right] : llvm::zip(lhs, rhs))
      arguments.append({left, right});
    return {
        b,
        splatTo(
            b,
            kernel.elements.emitRegion(op.getComparator(), arguments)[0].value,
            width)};
  }

  Lanes isDescending(Lanes position, Lanes run) {
    Lanes bit = (run & (op.getLength() - 1)).resize(position.getBits(), false);
    return (position & splatTo(b, bit, getWidth(position))).differs(0);
  }

  /// The direction only decides which vector goes to which address.
  void exchangeVectors(IndexExpr start, IndexExpr pair, Lanes run, Lanes gap) {
    Lanes spread = nest.emit(pair * width);
    Lanes low = nest.emit(start) + spread + (spread & -gap), high = low + gap;
    Lanes descends = isDescending(low, run);
    IndexExpr lanes = nest.createLanes(width);
    auto at = [&](Lanes position) {
      return nest.bind(position, {0, size - width}) + lanes;
    };
    Elements x = load(at(low)), y = load(at(high));
    Lanes swaps = goesBefore(y, x);
    store(at(low.unless(descends, high)), select(b, swaps, y, x));
    store(at(high.unless(descends, low)), select(b, swaps, x, y));
  }

  /// Both lanes of a pair ask the comparator the same question, so that even an
  /// inconsistent one loses no element.
  Elements exchangePairs(const Elements &x, int gap, Lanes descends) {
    auto shuffle = [&](function_ref<int(int)> getSource) {
      auto mask = llvm::map_to_vector(llvm::seq(int(width)), getSource);
      return llvm::map_to_vector<2>(x, [&](Element element) {
        return element.map([&](llvm::Value *part) {
          return b.CreateShuffleVector(part, mask);
        });
      });
    };
    Lanes swaps = goesBefore(shuffle([&](int lane) { return lane | gap; }),
                             shuffle([&](int lane) { return lane & ~gap; }));
    return select(b, swaps ^ descends,
                  shuffle([&](int lane) { return lane ^ gap; }), x);
  }

  void exchangeLanes(IndexExpr offset, Lanes run) {
    Lanes descends = isDescending(nest.emit(offset), run);
    Elements x = load(offset);
    for (int gap = width / 2; gap > 0; gap /= 2)
      x = nest.branch(run > gap, x,
                      [&] { return exchangePairs(x, gap, descends); });
    store(offset, x);
  }

  KernelEmitter &kernel;
  LoopNest &nest;
  LlvmBuilder &b;
  SortStagesOp op;
  int64_t size, block, width;
  /// Where the elements are while they are being sorted.
  SmallVector<Memory, 2> arrays;
};
} // namespace

void emitSortKernel(KernelEmitter &kernel) { SortEmitter(kernel).emit(); }

} // namespace hloc
