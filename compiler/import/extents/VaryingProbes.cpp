#include "compiler/import/extents/VaryingProbes.h"
#include "compiler/import/extents/Movement.h"

namespace hloc {

void VaryingProbes::adopt(Extents &extents, ProbeOp probe) {
  Value value = probe.getOperand();
  ProbedTensor tensor = given[probe.getNumber()];
  tensor.type = typeOf(value);
  for (int64_t &operand : tensor.operands)
    operand = numbers[operand];
  llvm::erase(tensor.operands, -1);

  if (extents.varies(value)) {
    OpBuilder builder(probe);
    HloBuilder b(builder, probe.getLoc());
    Sizes sizes = extents.get(value);
    Value shape = extents.buildList(b, sizes, builder.getI64Type());
    b.create<ProbeOp>(shape, probe.getGuard(), adopted.size());
    adopted.push_back({.type = typeOf(shape),
                       .origin = HLOC_ORIGIN_SHAPE,
                       .loopDepth = tensor.loopDepth,
                       .isWatchable = false});
    Value dense = VaryingBuilder{extents, b}.reshape(value, product(sizes));
    probe->setOperand(0, extents.need(b, dense));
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
