// On a GPU, lets a kernel that reads the neighbours of each element do so from
// tiles in shared memory. A counted loop of such kernels becomes one that does
// several trips on each tile, and so moves its arrays once for all of those:
//
//   stablehlo.while {trip_count = 10} { hloc.fusion loop ... }
// becomes
//   hloc.fusion stencil (%u) { ... "hloc.stencil"(%next, %u) {steps = 10} }
//
// Runs after fusion, and before loops are doubled.

#include "ir/base/ElementTypes.h"
#include "ir/stablehlo/Constants.h"
#include "ir/stablehlo/SliceIndexing.h"
#include "ir/target/DeviceModel.h"
#include "ir/target/Thresholds.h"
#include "passes/buffers/Aliasing.h"
#include "passes/common/Passes.h"
#include "passes/expand/Regions.h"
#include "passes/fusion/StencilPlan.h"

namespace hloc {
#define GEN_PASS_DEF_TILESTENCILSPASS
#include "passes/Passes.h.inc"

static void tile(FusionOp fusion, const StencilPlan &plan, int64_t steps) {
  Operation &end = fusion.getBody().front().back();
  OpBuilder builder(&end);
  auto tiled = llvm::map_to_vector(plan.tiled, [&](Value input) -> Value {
    return fusion.getBody().getArgument(
        cast<BlockArgument>(input).getArgNumber());
  });
  const StencilLayout &layout = plan.layout;
  auto stencil =
      StencilOp::create(builder, fusion.getLoc(), fusion.getResultTypes(),
                        end.getOperands(), tiled, uint64_t(steps), layout.low,
                        layout.high, layout.cells, uint64_t(layout.run));
  end.setOperands(stencil.getResults());
  fusion.setKind(KernelKind::Stencil);
  fusion.removePointwiseOperandsAttr();
}

namespace {
/// All the kernels of a loop's body, as the body of one.
class Trip {
public:
  explicit Trip(WhileOp loop)
      : loop(loop), source(loop.getBody().front()), builder(loop.getContext()),
        b(builder, loop.getLoc()) {
    builder.setInsertionPointToEnd(body.get());
  }

  /// False if one kernel cannot do a trip, or something in it must happen.
  bool build() {
    if (!llvm::all_of(source, [&](Operation &op) {
          return (needsNoCode(&op) || isa<FusionOp>(op)) &&
                 (op.getNumResults() == 0 ||
                  getDevice(op.getResult(0)) == getDevice(loop.getResult(0)));
        }))
      return false;
    // The counter drops out, unless something reads it.
    SetVector<Value> needed;
    for (OpResult result : loop.getResults())
      if (!result.use_empty())
        needed.insert(source.getArgument(result.getResultNumber()));
    for (size_t i = 0; i < needed.size(); ++i) {
      if (Value(needed[i]).getParentBlock() != &source)
        continue;
      if (auto carried = dyn_cast<BlockArgument>(needed[i])) {
        slots.push_back(carried.getArgNumber());
        needed.insert(source.back().getOperand(slots.back()));
      } else {
        needed.insert_range(needed[i].getDefiningOp()->getOperands());
      }
    }
    if (slots.empty() || slots.size() > kMaxKernelResults)
      return false;
    for (int64_t slot : slots) {
      Value carried = source.getArgument(slot);
      if (shapeOf(carried) != shapeOf(source.getArgument(slots[0])) ||
          getDevice(carried) != getDevice(loop.getResult(0)))
        return false;
      mapping.map(carried, body->addArgument(carried.getType(), b.loc));
    }
    for (Operation &op : source.without_terminator())
      if (llvm::any_of(op.getResults(),
                       [&](Value result) { return needed.contains(result); }) &&
          !add(&op))
        return false;
    b.create<ReturnOp>(llvm::map_to_vector(slots, [&](int64_t slot) {
      return lookUp(source.back().getOperand(slot));
    }));
    eraseUnused(*body);
    return true;
  }

  /// A kernel that takes `fields` through `steps` trips.
  ValueRange createKernel(OpBuilder &outer, ValueRange fields,
                          const StencilPlan &plan, int64_t steps) {
    SmallVector<Value> operands(fields);
    operands.append(invariants);
    auto fusion = FusionOp::create(outer, b.loc, fields.getTypes(), operands,
                                   KernelKind::Loop, nullptr, nullptr);
    fusion->setAttr(kDeviceAttr, getDeviceAttr());
    IRMapping copies;
    region.cloneInto(&fusion.getBody(), copies);
    tile(fusion, plan, steps);
    return fusion.getResults();
  }

  void replaceLoop(const StencilPlan &plan) {
    region.push_back(body.release());
    int64_t trips = *loop.getTripCount(), steps = plan.layout.steps;
    OpBuilder outer(loop);
    SmallVector<Value> fields = pick(loop.getInits(), slots);
    if (trips % steps != 0)
      fields = createKernel(outer, fields, plan, trips % steps);
    if (trips / steps == 1)
      fields = createKernel(outer, fields, plan, steps);
    else
      fields = createLoop(outer, fields, plan, trips / steps);
    for (auto [slot, field] : llvm::zip(slots, fields))
      loop.getResult(slot).replaceAllUsesWith(field);
    loop.erase();
  }

  std::unique_ptr<Block> body = std::make_unique<Block>();

private:
  StringAttr getDeviceAttr() {
    return builder.getStringAttr(getDevice(loop.getResult(0)));
  }

  ValueRange createLoop(OpBuilder outer, ValueRange fields,
                        const StencilPlan &plan, int64_t launches) {
    SmallVector<Type> types(fields.getTypes());
    SmallVector<Location> locations(types.size(), b.loc);
    Value always = HloBuilder(outer, b.loc).splat({}, outer.getI1Type(), 1);
    auto shorter = WhileOp::create(outer, b.loc, types, fields);
    shorter.setTripCount(launches);
    for (Operation *op : {always.getDefiningOp(), shorter.getOperation()})
      op->setAttr(kDeviceAttr, getDeviceAttr());
    outer.createBlock(&shorter.getCond(), {}, types, locations);
    ReturnOp::create(outer, b.loc, always);
    Block *trip = outer.createBlock(&shorter.getBody(), {}, types, locations);
    ReturnOp::create(
        outer, b.loc,
        createKernel(outer, trip->getArguments(), plan, plan.layout.steps));
    return shorter.getResults();
  }

  Value lookUp(Value value) {
    if (!mapping.contains(value)) {
      invariants.push_back(value);
      mapping.map(value, body->addArgument(value.getType(), b.loc));
    }
    return mapping.lookup(value);
  }

  /// Of a value in the new body.
  std::optional<Shape> getIntegers(Value value) {
    while (auto reshape = value.getDefiningOp<ReshapeOp>())
      value = reshape.getOperand();
    auto argument = dyn_cast<BlockArgument>(value);
    if (argument && argument.getArgNumber() >= slots.size())
      value = getUnreshaped(invariants[argument.getArgNumber() - slots.size()]);
    auto known = dyn_cast_if_present<DenseIntElementsAttr>(getConstant(value));
    if (!known || isUnsigned(known.getElementType()))
      return std::nullopt;
    return llvm::map_to_vector(known, std::mem_fn(&APInt::getSExtValue));
  }

  /// Elementwise ops for an update of a box, whose new values `compute` gives.
  Value updateBox(Value whole, ArrayRef<int64_t> starts,
                  ArrayRef<int64_t> sizes, function_ref<Value(Value)> compute) {
    Shape limits, high, none(starts.size(), 0);
    for (auto [start, size, limit] : llvm::zip(starts, sizes, shapeOf(whole))) {
      if (start < 0 || start > limit - size)
        return {};
      limits.push_back(start + size);
      high.push_back(limit - limits.back());
    }
    auto spread = [&](Value box) {
      return b.pad(box, b.splat({}, elementOf(box), 0), starts, high, none);
    };
    Value next =
        spread(compute(b.slice(whole, starts, limits, Shape(none.size(), 1))));
    return b.select(spread(b.splat(sizes, builder.getI1Type(), 1)), next,
                    whole);
  }

  Value rewrite(DynamicUpdateSliceOp op) {
    Shape starts;
    for (Value index : op.getStartIndices()) {
      std::optional<Shape> start = getIntegers(index);
      if (!start)
        return {};
      starts.append(*start);
    }
    return updateBox(op.getOperand(), starts, shapeOf(op.getUpdate()),
                     [&](Value) { return op.getUpdate(); });
  }

  Value rewrite(ScatterOp op) {
    SliceIndexing dims(op);
    std::optional<Shape> index = getIntegers(op.getScatterIndices());
    if (op.getNumResults() != 1 || !index ||
        index->size() != dims.indexed.size() || !dims.getPickingDims().empty())
      return {};
    Value update = op.getUpdates()[0];
    Shape starts(dims.getOperandRank(), 0), sizes(starts.size(), 1);
    for (auto [dim, start] : llvm::zip(dims.indexed, *index))
      starts[dim] = start;
    for (auto [dim, size] :
         llvm::zip(dims.getOperandWindowDims(), shapeOf(update)))
      sizes[dim] = size;
    return updateBox(op.getInputs()[0], starts, sizes, [&](Value old) {
      return applyRegion(b, op.getUpdateComputation(),
                         {old, b.reshape(update, sizes)})[0];
    });
  }

  bool add(Operation *step) {
    auto operands = llvm::map_to_vector(
        step->getOperands(), [&](Value value) { return lookUp(value); });
    if (isa<ReshapeOp>(step))
      builder.clone(*step, mapping)->removeAttr(kDeviceAttr);
    auto fusion = dyn_cast<FusionOp>(step);
    if (!fusion)
      return isa<ReshapeOp>(step);
    if (!llvm::is_contained(
            {KernelKind::Loop, KernelKind::Update, KernelKind::Scatter},
            fusion.getKind()))
      return false;
    Block &inner = fusion.getBody().front();
    mapping.map(inner.getArguments(), operands);
    for (Operation &op : inner.without_terminator())
      builder.clone(op, mapping);
    for (auto [result, value] :
         llvm::zip(fusion.getResults(), inner.back().getOperands()))
      mapping.map(result, mapping.lookup(value));
    if (fusion.getKind() == KernelKind::Loop)
      return true;
    Operation *root = mapping.lookup(fusion.getResult(0)).getDefiningOp();
    auto scatter = dyn_cast<ScatterOp>(root);
    Value updated =
        scatter ? rewrite(scatter) : rewrite(cast<DynamicUpdateSliceOp>(root));
    mapping.map(fusion.getResult(0), updated);
    return bool(updated);
  }

  WhileOp loop;
  Block &source;
  OpBuilder builder;
  HloBuilder b;
  /// Takes the body once it is complete.
  Region region;
  IRMapping mapping;
  /// The arguments of the body: those that the loop carries, and then these.
  Shape slots;
  SmallVector<Value> invariants;
};

struct TileStencils : impl::TileStencilsPassBase<TileStencils> {
  void runOnOperation() override {
    getOperation().walk([](WhileOp loop) {
      if (!getDeviceModel(loop).hasBlocks ||
          loop.getTripCount().value_or(0) < 2)
        return;
      Trip trip(loop);
      if (!trip.build())
        return;
      if (auto plan = planStencil(*trip.body, *loop.getTripCount(), loop))
        trip.replaceLoop(*plan);
    });
    eraseUnused(getOperation().front());
    getOperation().walk([](FusionOp fusion) {
      if (!getDeviceModel(fusion).hasBlocks ||
          fusion.getKind() != KernelKind::Loop)
        return;
      if (auto plan = planStencil(fusion.getBody().front(), 1, fusion))
        tile(fusion, *plan, 1);
    });
  }
};
} // namespace
} // namespace hloc
