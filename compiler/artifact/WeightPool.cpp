#include "compiler/artifact/WeightPool.h"
#include "hloc/abi.h"
#include "ir/base/ElementTypes.h"
#include "ir/hloc/Annotations.h"
#include "ir/hloc/Panels.h"
#include "ir/hloc/Shards.h"
#include "ir/stablehlo/Constants.h"
#include "support/Shard.h"

#include "llvm/Support/xxhash.h"

namespace hloc {

WeightPool::WeightPool(ArrayRef<Program> programs) {
  for (const Program &program : programs)
    program.function.get().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (auto constant = dyn_cast<ConstantOp>(op)) {
        auto [placed, isNew] =
            offsets.insert({findFirst(constant.getValue()), size});
        ArrayRef<int64_t> cuts;
        if (ShardsAttr shards = getShards(constant.getValue()))
          cuts = shards.getSharding().getCuts();
        if (isNew)
          size += Cuts(cuts).countShards() *
                  int64_t(llvm::alignTo(getTensorBytes(constant),
                                        HLOC_ABI_CPU_ALIGNMENT));
        ofBuffers[{&program, getBuffer(constant)}] = {placed->second, cuts};
      }
      return isa<Launch>(op) ? WalkResult::skip() : WalkResult::advance();
    });
}

/// More than it holds, if its elements share bytes.
static size_t countWritten(ElementsAttr value) {
  return value.getNumElements() * getElementBytes(value.getElementType());
}

ElementsAttr WeightPool::findFirst(ElementsAttr value) {
  if (auto panels = dyn_cast<PanelsAttr>(value)) {
    ElementsAttr source = findFirst(panels.getSource());
    if (source.getElementType() != panels.getSource().getElementType())
      return value;
    return PanelsAttr::get(value.getContext(), source, panels.getOffset(),
                           panels.getBatch(), panels.getDepth(),
                           panels.getColumns(), panels.getLine(),
                           panels.getType());
  }
  if (auto shards = dyn_cast<ShardsAttr>(value)) {
    ElementsAttr whole = findFirst(shards.getWhole());
    return whole.getType() != shards.getWhole().getType()
               ? value
               : ShardsAttr::get(value.getContext(), whole,
                                 shards.getSharding(), shards.getType());
  }
  // MLIR has made the other kinds unique.
  auto resource = dyn_cast<DenseResourceElementsAttr>(value);
  if (!resource)
    return value;
  ArrayRef<char> data = resource.getData();
  ElementsAttr &first = byAddress[{data.data(), countWritten(resource)}];
  if (first)
    return first;
  auto &similar =
      byHash[llvm::xxh3_64bits(StringRef(data.data(), data.size()))];
  for (DenseResourceElementsAttr other : similar)
    if (other.getData() == data && countWritten(other) == countWritten(value))
      return first = other;
  return first = similar.emplace_back(resource);
}

void WeightPool::write(llvm::raw_ostream &stream) const {
  uint64_t start = stream.tell();
  for (ElementsAttr value : llvm::make_first_range(offsets)) {
    auto panels = dyn_cast<PanelsAttr>(value);
    forEachShard(
        panels ? panels.getSource() : value, [&](ArrayRef<char> bytes) {
          if (panels)
            writePanels(panels, bytes, stream);
          else
            stream.write(bytes.data(), bytes.size());
          stream.write_zeros((start - stream.tell()) % HLOC_ABI_CPU_ALIGNMENT);
        });
  }
}

} // namespace hloc
