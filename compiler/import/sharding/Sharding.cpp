#include "compiler/import/sharding/Sharding.h"
#include "compiler/import/sharding/Groups.h"
#include "ir/base/Dims.h"
#include "ir/stablehlo/ImportOps.h"
#include "passes/partition/Collectives.h"

#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"

namespace hloc {

/// These return their operands, which then lie as the op's sharding says.
constexpr StringLiteral kPassing[] = {"Sharding",
                                      "xla.sdy.FuncResultSharding",
                                      "xla.sdy.PropagationBarrier",
                                      "xla.sdy.ShardingGroup",
                                      "sdy.all_gather",
                                      "sdy.all_reduce",
                                      "sdy.all_slice",
                                      "sdy.all_to_all",
                                      "sdy.collective_permute",
                                      "sdy.data_flow_edge",
                                      "sdy.func_data_flow_edge",
                                      "sdy.mesh",
                                      "sdy.named_computation",
                                      "sdy.propagation_barrier",
                                      "sdy.reduce_scatter",
                                      "sdy.replicated_to_unreduced",
                                      "sdy.reshard",
                                      "sdy.sharded_to_unreduced",
                                      "sdy.sharding_constraint",
                                      "sdy.sharding_group"};
/// These do so on one device, and are refused on several.
constexpr StringLiteral kAsynchronous[] = {
    "all-gather-done",     "all-gather-start",    "all-reduce-done",
    "all-reduce-start",    "all-to-all-done",     "all-to-all-start",
    "reduce-scatter-done", "reduce-scatter-start"};
/// Where manual code begins, and where it ends.
constexpr StringLiteral kManual[] = {
    "sdy.manual_computation", "SPMDFullToShardShape", "SPMDShardToFullShape",
    "xla.sdy.GlobalToLocalShape", "xla.sdy.LocalToGlobalShape"};
constexpr StringLiteral kFrontendAttr = "mhlo.frontend_attributes";

static StringRef getName(Operation *op) {
  auto call = dyn_cast<CustomCallOp>(op);
  return call ? call.getCallTargetName() : op->getName().getStringRef();
}

/// Empty if there is none.
static StringRef getText(Attribute attrs, StringRef name) {
  auto dictionary = dyn_cast_if_present<DictionaryAttr>(attrs);
  Attribute value = dictionary ? dictionary.get(name) : nullptr;
  if (auto text = dyn_cast_if_present<OpaqueAttr>(value))
    return text.getAttrData();
  auto text = dyn_cast_if_present<StringAttr>(value);
  return text ? text.getValue() : "";
}

/// Of Shardy's op, in either syntax, or of the call that stands for it.
static StringRef getShardyText(Operation *op, StringRef name) {
  for (StringRef text :
       {getText(op->getAttrDictionary(), name),
        op->isRegistered() ? "" : getText(op->getPropertiesAsAttribute(), name),
        getText(op->getAttr(kFrontendAttr), ("xla.sdy." + name).str())})
    if (!text.empty())
      return text;
  return "";
}

static InFlightDiagnostic refuseText(Location loc, StringRef text) {
  constexpr size_t kMaxShown = 200;
  InFlightDiagnostic error = emitError(loc);
  error << "cannot read the sharding " << text.take_front(kMaxShown);
  error.attachNote()
      << "it must name each axis of a known mesh once at most, and a "
      << "mesh may have " << kMaxDevices << " devices";
  return error;
}

static LogicalResult forward(Operation *op, ValueRange from, ValueRange to) {
  if (!from.empty() && from.getTypes() != to.getTypes())
    return emitError(op->getLoc())
           << "'" << getName(op) << "' changes the type of a tensor, which its "
           << "sharding does not explain";
  for (auto [old, replacement] : llvm::zip(from, to))
    Value(old).replaceAllUsesWith(replacement);
  return success();
}

/// Moves the body of `op`, if it has one, before it. Gives what comes out.
static FailureOr<SmallVector<Value>> inlineBody(Operation *op,
                                                ValueRange inputs) {
  if (op->getNumRegions() == 0)
    return llvm::to_vector(inputs);
  Region &region = op->getRegion(0);
  if (!region.hasOneBlock() || region.front().empty() ||
      region.front().back().getName().getStringRef() != "sdy.return")
    return op->emitOpError("needs a body that ends in sdy.return");
  Block &body = region.front();
  if (failed(forward(op, body.getArguments(), inputs)))
    return failure();
  while (&body.front() != &body.back())
    body.front().moveBefore(op);
  return llvm::to_vector(body.back().getOperands());
}

static LogicalResult bypass(Operation *op) {
  auto results = inlineBody(op, op->getOperands());
  if (failed(results) || failed(forward(op, op->getResults(), *results)))
    return failure();
  op->erase();
  return success();
}

namespace {
class ShardingReader {
public:
  explicit ShardingReader(func::FuncOp entry)
      : entry(entry), module(entry->getParentOfType<ModuleOp>()),
        context(entry.getContext()) {}

  LogicalResult run() {
    if (failed(countDevices()))
      return failure();
    bool isSeveral = grid.count() > 1, hasManual = false,
         hasCollectives = false;
    // A cast may lie between manual code and what says how it is sharded.
    if (failed(forEachOp([&](Operation *op) {
          hasManual |= llvm::is_contained(kManual, getName(op));
          hasCollectives |= involvesDevices(op);
          return isa<UnrealizedConversionCastOp>(op) ? bypass(op) : success();
        })) ||
        (isSeveral &&
         failed(forEachOp([&](Operation *op) { return readManual(op); }))) ||
        failed(forEachOp([&](Operation *op) { return readOther(op); })))
      return failure();
    if (isSeveral) {
      entry->setAttr(kDevicesAttr,
                     Builder(context).getI64IntegerAttr(grid.count()));
      Axis stacked = hasCollectives && !hasManual
                         ? Axis{grid.count(), 1}
                         : Axis{grid.replicas, grid.partitions};
      for (auto function : module.getOps<func::FuncOp>())
        if (failed(readSignature(function,
                                 function == entry && stacked.size == 1)))
          return failure();
      if (stacked.size > 1 && failed(stackSignature(stacked)))
        return failure();
    }
    return hasChanged || isSeveral ? verify(module) : success();
  }

private:
  LogicalResult forEachOp(function_ref<LogicalResult(Operation *)> visit) {
    return failure(
        module.walk([&](Operation *op) -> WalkResult { return visit(op); })
            .wasInterrupted());
  }

  /// As the module states them, or else as its shardings do.
  LogicalResult countDevices() {
    auto getStated = [&](StringRef name) {
      auto count = module->getAttrOfType<IntegerAttr>(name);
      return count ? int64_t(count.getValue().getLimitedValue(kMaxDevices + 1))
                   : 0;
    };
    int64_t stated = getStated("mhlo.num_partitions");
    grid = {std::max<int64_t>(getStated("mhlo.num_replicas"), 1),
            std::max<int64_t>(stated, 1)};
    if (stated == 1 && grid.replicas == 1)
      return success();
    if (failed(readMeshes()))
      return failure();
    auto add = [&](Attribute attrs) {
      if (auto all = parseXla(getText(attrs, "mhlo.sharding")))
        for (const Annotation &one : *all)
          grid.partitions = std::max(grid.partitions, one.devices);
    };
    if (stated == 0) {
      for (const auto &mesh : meshes)
        grid.partitions = std::max(grid.partitions, mesh.second.size);
      module.walk([&](Operation *op) { add(op->getRawDictionaryAttrs()); });
      for (ArrayAttr list : {entry.getArgAttrsAttr(), entry.getResAttrsAttr()})
        llvm::for_each(list ? list.getValue() : ArrayRef<Attribute>(), add);
    }
    if (grid.count() > kMaxDevices)
      return emitError(module.getLoc())
             << "the model is for more than " << kMaxDevices << " devices";
    return success();
  }

  LogicalResult readMeshes() {
    if (StringRef text = getShardyText(module, "meshes"); !text.empty()) {
      std::optional<Meshes> all = parseMeshes(text);
      if (!all)
        return refuseText(module.getLoc(), text);
      meshes = std::move(*all);
    }
    for (Operation &op : *module.getBody()) {
      if (getName(&op) != "sdy.mesh")
        continue;
      std::optional<Mesh> mesh = parseMesh(getShardyText(&op, "mesh"));
      if (!mesh)
        return refuseText(op.getLoc(), getShardyText(&op, "mesh"));
      std::string name;
      llvm::raw_string_ostream stream(name);
      llvm::printEscapedString(getShardyText(&op, "sym_name"), stream);
      meshes[name] = std::move(*mesh);
    }
    return success();
  }

  FailureOr<Annotations> parse(Location loc, StringRef shardy,
                               StringRef xla = "") {
    auto all = shardy.empty() ? parseXla(xla) : parseShardy(shardy, meshes);
    StringRef text = shardy.empty() ? xla : shardy;
    if (!all)
      return refuseText(loc, text);
    for (const Annotation &one : *all)
      if (one.devices != 1 && one.devices != grid.partitions)
        return emitError(loc)
               << "the sharding " << text << " is for " << one.devices
               << " devices, but the module for " << grid.partitions;
    return std::move(*all);
  }

  /// Those among an op's attributes, an argument's or a result's.
  FailureOr<Annotations> parseAny(Location loc, DictionaryAttr attrs) {
    StringRef shardy = getText(attrs, "sdy.sharding");
    if (shardy.empty() && attrs && !meshes.empty())
      shardy = getText(attrs.get(kFrontendAttr), "xla.sdy.sharding");
    return parse(loc, shardy, getText(attrs, "mhlo.sharding"));
  }

  /// Null if it says nothing that could hold for `value`.
  ShardingAttr describe(const Annotation &said, Value value) {
    auto type = dyn_cast<RankedTensorType>(value.getType());
    if (!type || type.getRank() == 0 ||
        (!said.isReplicated && said.sharding.empty()) ||
        (listAxes(said.sharding).empty() &&
         std::ssize(said.open) >= type.getRank()))
      return nullptr;
    return write(context,
                 said.isReplicated ? Sharding(type.getRank()) : said.sharding,
                 said.open);
  }

  Value constrain(HloBuilder &b, Value value, const Annotation &said) {
    ShardingAttr sharding = describe(said, value);
    return sharding ? b.create<ShardOp>(value.getType(), value, sharding)
                    : value;
  }

  /// For the users that it has.
  void constrainUses(Value value, const Annotation &said) {
    OpBuilder builder(context);
    builder.setInsertionPointAfterValue(value);
    HloBuilder b(builder, value.getLoc());
    if (Value own = constrain(b, value, said); own != value)
      value.replaceAllUsesExcept(own, own.getDefiningOp());
  }

  /// Takes `value` into or out of manual code, where it has the type `other`.
  /// `said` is of the whole.
  FailureOr<Value> cross(HloBuilder &b, Value value, Type other,
                         Annotation said, const Axes &manual, bool enters) {
    if (!isa<RankedTensorType>(value.getType()) || manual.empty())
      return value;
    if (!said.isRegular)
      return emitError(b.loc)
             << "manual code needs a mesh whose devices are in order along its "
             << "axes; make it with jax.make_mesh";
    if (said.sharding.empty())
      said.sharding.resize(rankOf(value));
    Sharding own;
    for (const Axes &axes : said.sharding)
      own.emplace_back(
          ArrayRef<Axis>(refine(axes, manual)).take_while([&](Axis axis) {
            return overlaps(axis, manual);
          }));
    bool hasMore =
        countPlaces(listAxes(own)) != countPlaces(listAxes(said.sharding));
    Axes terms = without(said.unreduced, without(said.unreduced, manual));
    if (!enters) {
      value = allReduce(b, value, getGroups(context, terms),
                        Reducer::sum(context))[0];
      value = b.create<ToWholeOp>(other, value, write(context, own),
                                  writeAxes(manual));
      return hasMore ? constrain(b, value, said) : value;
    }
    value =
        b.create<ToLocalOp>(other, hasMore ? constrain(b, value, said) : value,
                            write(context, own), writeAxes(manual));
    if (terms.empty())
      return value;
    Value place = getPlace(b, terms);
    return b.select(
        b.compare(ComparisonDirection::EQ, place, b.splatLike(place, 0)), value,
        b.splatLike(value, 0));
  }

  /// `holder` has Shardy's attributes.
  FailureOr<SmallVector<Value>> crossAll(Operation *op, Operation *holder,
                                         ValueRange values, TypeRange others,
                                         bool enters) {
    StringRef text =
        getShardyText(holder, enters ? "in_shardings" : "out_shardings");
    FailureOr<Annotations> all = parse(op->getLoc(), text);
    if (failed(all))
      return failure();
    if (all->size() != values.size() || others.size() != values.size())
      return emitError(op->getLoc())
             << "manual code needs a sharding for each value";
    StringRef names = getShardyText(holder, "manual_axes");
    auto manual =
        values.empty() ? Axes() : parseManualAxes(names, text, meshes);
    if (!manual)
      return refuseText(op->getLoc(), names);
    OpBuilder builder(op);
    HloBuilder b(builder, op->getLoc());
    SmallVector<Value> crossed;
    for (auto [value, other, said] : llvm::zip(values, others, *all)) {
      FailureOr<Value> one = cross(b, value, other, said, *manual, enters);
      if (failed(one))
        return failure();
      crossed.push_back(*one);
    }
    return crossed;
  }

  /// XLA's calls have the sharding of their result, and follow a call that has
  /// that of their operand.
  FailureOr<SmallVector<Value>> crossByXla(Operation *op, bool enters) {
    Operation *before = op->getNumOperands() == 1 && op->getNumResults() == 1
                            ? op->getOperand(0).getDefiningOp()
                            : nullptr;
    auto read = [&](Operation *holder) {
      return parse(
          op->getLoc(), "",
          holder ? getText(holder->getAttrDictionary(), "mhlo.sharding") : "");
    };
    FailureOr<Annotations> whole = read(enters ? before : op),
                           local = read(enters ? op : before);
    if (failed(whole) || failed(local))
      return failure();
    if (whole->size() != 1 || local->size() != 1)
      return emitError(op->getLoc())
             << "'" << getName(op) << "' and its operand each need a sharding";
    Axes manual = local->front().isAllManual ? Axes{{grid.partitions, 1}}
                                             : local->front().manual;
    Annotation &said = whole->front();
    said.isRegular &= local->front().isRegular;
    OpBuilder builder(op);
    HloBuilder b(builder, op->getLoc());
    FailureOr<Value> crossed =
        cross(b, op->getOperand(0), op->getResult(0).getType(), said,
              without(refine(manual, said.manual), said.manual), enters);
    if (failed(crossed))
      return failure();
    return SmallVector<Value>{*crossed};
  }

  LogicalResult readManual(Operation *op) {
    StringRef name = getName(op);
    if (!llvm::is_contained(kManual, name))
      return success();
    bool enters =
        name == "SPMDFullToShardShape" || name.ends_with("ToLocalShape");
    FailureOr<SmallVector<Value>> values = failure();
    if (name.starts_with("SPMD")) {
      values = crossByXla(op, enters);
    } else if (op->getNumRegions() == 0) {
      // Older files leave the attributes to the call of the body.
      Operation *holder = op;
      if (getShardyText(op, "manual_axes").empty())
        holder = enters ? op->getNextNode() : op->getPrevNode();
      values = crossAll(op, holder ? holder : op, op->getOperands(),
                        op->getResultTypes(), enters);
    } else {
      values = crossAll(op, op, op->getOperands(),
                        op->getRegion(0).getArgumentTypes(), true);
      if (succeeded(values))
        values = inlineBody(op, *values);
      if (succeeded(values))
        values = crossAll(op, op, *values, op->getResultTypes(), false);
    }
    if (failed(values) || failed(forward(op, op->getResults(), *values)))
      return failure();
    op->erase();
    return success();
  }

  LogicalResult constrainResults(Operation *op) {
    StringRef own = op->isRegistered() ? "" : getShardyText(op, "sharding");
    FailureOr<Annotations> all =
        own.empty() ? parseAny(op->getLoc(), op->getRawDictionaryAttrs())
                    : parse(op->getLoc(), own);
    if (failed(all))
      return failure();
    if (all->size() != op->getNumResults())
      return success();
    StringRef config = getText(op->getAttrDictionary(), "backend_config");
    if (config.consume_front("unspecified_dims=[") && !all->empty())
      for (StringRef dim : llvm::split(config.rtrim(']'), ','))
        if (dim.getAsInteger(10, all->front().open.emplace_back()))
          all->front().open.pop_back();
    for (auto [result, said] : llvm::zip(op->getResults(), *all))
      constrainUses(result, said);
    return success();
  }

  LogicalResult readOther(Operation *op) {
    StringRef name = getName(op);
    bool isSeveral = grid.count() > 1;
    if (isSeveral && !isa<ShardOp>(op) && failed(constrainResults(op)))
      return failure();
    if (isSeveral && involvesDevices(op))
      return readGroups(op, grid, meshes);
    if (isSeveral && llvm::is_contained(kAsynchronous, name))
      return emitError(op->getLoc())
             << "'" << name << "' is not supported among several devices; "
             << "save the module before XLA has optimized it";
    if (auto value = op->getAttrOfType<ElementsAttr>("value");
        value && name == "sdy.constant") {
      OpBuilder builder(op);
      op->setOperands(
          ConstantOp::create(builder, op->getLoc(), value).getResult());
    } else if (!llvm::is_contained(kPassing, name) &&
               !llvm::is_contained(kAsynchronous, name) &&
               !llvm::is_contained(kManual, name)) {
      return success();
    }
    hasChanged = true;
    return bypass(op);
  }

  /// The caller's inputs keep theirs as attributes, which outlast their uses.
  LogicalResult readSignature(func::FuncOp function, bool isTheCallers) {
    if (function.isExternal())
      return success();
    SmallVector<DictionaryAttr> attrs;
    function.getAllArgAttrs(attrs);
    for (auto [input, own] : llvm::zip(function.getArguments(), attrs)) {
      FailureOr<Annotations> all = parseAny(input.getLoc(), own);
      if (failed(all))
        return failure();
      ShardingAttr sharding =
          all->size() == 1 ? describe(all->front(), input) : nullptr;
      if (!sharding)
        continue;
      if (!isTheCallers || sharding.getRank() != rankOf(input)) {
        constrainUses(input, all->front());
        continue;
      }
      NamedAttrList list(own);
      list.set(kShardingAttr, sharding);
      own = list.getDictionary(context);
    }
    function.setAllArgAttrs(attrs);
    OpBuilder builder(&function.front().back());
    for (OpOperand &output : function.front().back().getOpOperands()) {
      HloBuilder b(builder, output.get().getLoc());
      FailureOr<Annotations> all = parseAny(
          b.loc, function.getResultAttrDict(output.getOperandNumber()));
      if (failed(all))
        return failure();
      if (all->size() == 1)
        output.set(constrain(b, output.get(), all->front()));
    }
    return success();
  }

  /// A program that is written for each device, as pmap's was, takes and gives
  /// their tensors along a new first dimension.
  LogicalResult stackSignature(Axis axis) {
    Block &body = entry.front();
    auto isStatic = [](Type type) {
      auto tensor = dyn_cast<RankedTensorType>(type);
      return tensor && tensor.hasStaticShape();
    };
    if (!llvm::all_of(entry.getArgumentTypes(), isStatic) ||
        !llvm::all_of(entry.getResultTypes(), isStatic))
      return emitError(entry.getLoc())
             << "a program for each of several devices needs fixed sizes";
    auto stack = [](Value value, int64_t count) {
      return typeOf(value).clone(join(Shape{count}, shapeOf(value)));
    };
    auto describe = [&](Value one) {
      Sharding sharding(rankOf(one) + 1);
      sharding[0] = {axis};
      return write(context, sharding);
    };
    OpBuilder builder(entry.getBody());
    HloBuilder b(builder, entry.getLoc());
    for (BlockArgument input : body.getArguments()) {
      auto local = b.create<ToLocalOp>(stack(input, 1), input, describe(input),
                                       writeAxes(axis));
      input.replaceAllUsesExcept(b.reshape(local, shapeOf(input)), local);
      entry.setArgAttr(input.getArgNumber(), kShardingAttr, describe(input));
      input.setType(stack(input, axis.size));
    }
    builder.setInsertionPoint(&body.back());
    for (OpOperand &output : body.back().getOpOperands()) {
      Value one = output.get();
      output.set(b.create<ToWholeOp>(stack(one, axis.size),
                                     b.reshape(one, stack(one, 1).getShape()),
                                     describe(one), writeAxes(axis)));
    }
    entry.setType(builder.getFunctionType(body.getArgumentTypes(),
                                          body.back().getOperandTypes()));
    return success();
  }

  func::FuncOp entry;
  ModuleOp module;
  MLIRContext *context;
  Grid grid;
  Meshes meshes;
  bool hasChanged = false;
};
} // namespace

LogicalResult readSharding(func::FuncOp entry) {
  return ShardingReader(entry).run();
}

LogicalResult dropSharding(func::FuncOp entry, StringRef reason) {
  int64_t devices = countDevices(entry);
  if (devices == 1)
    return success();
  entry->removeAttr(kDevicesAttr);
  for (unsigned i : llvm::seq(entry.getNumArguments()))
    entry.removeArgAttr(i, kShardingAttr);
  WalkResult walk =
      entry->getParentOp()->walk([&](Operation *op) -> WalkResult {
        if (isa<ToLocalOp, ToWholeOp, DeviceNumberOp>(op) ||
            involvesDevices(op))
          return emitError(op->getLoc())
                 << "this code is written for each of " << devices
                 << " devices, but " << reason;
        return isa<ShardOp>(op) ? bypass(op) : success();
      });
  return failure(walk.wasInterrupted());
}

} // namespace hloc
