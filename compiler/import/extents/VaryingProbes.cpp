#include "compiler/import/extents/VaryingProbes.h"
#include "compiler/import/extents/Movement.h"

namespace hloc {

/// A call that takes a value, its extents and its dense form. It is known by a
/// kind of location that no file can hold.
static bool isPrepared(Operation *op) {
  auto loc = dyn_cast<OpaqueLoc>(op->getLoc());
  return loc && loc.getUnderlyingTypeID() == TypeID::get<VaryingProbes *>();
}

bool isAdopted(func::FuncOp function) {
  auto visit = [](Operation *op) {
    return isPrepared(op) ? WalkResult::interrupt() : WalkResult::advance();
  };
  return getSizesArgument(function) || function.walk(visit).wasInterrupted();
}

static std::pair<Value, Value> getShapeAndDense(Extents &extents, HloBuilder &b,
                                                Value value) {
  if (!extents.varies(value))
    return {};
  Sizes sizes = extents.get(value);
  Value shape = extents.buildList(b, sizes, b.builder.getI64Type());
  return {shape, extents.need(b, VaryingBuilder{extents, b}.reshape(
                                     value, product(sizes)))};
}

void prepareProbe(Extents &extents, HloBuilder &b, Value value) {
  auto [shape, dense] = getShapeAndDense(extents, b, value);
  CustomCallOp::create(
      b.builder, OpaqueLoc::get<VaryingProbes *>(nullptr, b.loc), TypeRange(),
      ValueRange{value, shape, dense},
      ArrayRef<NamedAttribute>{
          {"call_target_name", b.builder.getStringAttr("prepared_probe")},
          {"has_side_effect", b.builder.getBoolAttr(true)}});
}

void VaryingProbes::adoptPrepared() {
  // The latest for each value, which comes just before its label.
  DenseMap<Value, std::pair<Value, Value>> prepared;
  function.walk([&](Operation *op) {
    if (isPrepared(op)) {
      prepared[op->getOperand(0)] = {op->getOperand(1), op->getOperand(2)};
      op->erase();
    } else if (auto probe = dyn_cast<ProbeOp>(op)) {
      auto [shape, dense] = prepared.lookup(probe.getOperand());
      adopt(probe, shape, dense);
    }
  });
}

void VaryingProbes::adopt(Extents &extents, ProbeOp probe) {
  OpBuilder builder(probe);
  HloBuilder b(builder, probe.getLoc());
  auto [shape, dense] = getShapeAndDense(extents, b, probe.getOperand());
  adopt(probe, shape, dense);
}

void VaryingProbes::adopt(ProbeOp probe, Value shape, Value dense) {
  Value value = probe.getOperand();
  ProbedTensor tensor = given[probe.getNumber()];
  tensor.type = typeOf(value);
  for (int64_t &operand : tensor.operands)
    operand = numbers[operand];
  llvm::erase(tensor.operands, -1);

  if (shape) {
    OpBuilder builder(probe);
    HloBuilder b(builder, probe.getLoc());
    b.create<ProbeOp>(shape, probe.getGuard(), adopted.size());
    adopted.push_back({.type = typeOf(shape),
                       .origin = HLOC_ORIGIN_SHAPE,
                       .loopDepth = tensor.loopDepth,
                       .isWatchable = false});
    probe->setOperand(0, dense);
  }
  numbers[probe.getNumber()] = std::ssize(adopted);
  probe.setNumber(adopted.size());
  adopted.push_back(std::move(tensor));
}

void VaryingProbes::finish() {
  if (isProbed(function))
    recordProbes(function, adopted, isCompletelyProbed(function));
}

} // namespace hloc
