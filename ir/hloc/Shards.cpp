#include "ir/hloc/Shards.h"
#include "ir/base/Dims.h"
#include "ir/base/ElementTypes.h"
#include "ir/stablehlo/Constants.h"
#include "support/Shard.h"

namespace hloc {

ShardsAttr getShards(ElementsAttr value) {
  auto panels = dyn_cast<PanelsAttr>(value);
  return dyn_cast<ShardsAttr>(panels ? panels.getSource() : value);
}

void forEachShard(ElementsAttr value,
                  function_ref<void(ArrayRef<char>)> visit) {
  auto shards = dyn_cast<ShardsAttr>(value);
  std::vector<char> storage;
  ArrayRef<char> whole = *getBytes(shards ? shards.getWhole() : value, storage);
  if (!shards)
    return visit(whole);
  Cuts cuts(shards.getSharding().getCuts());
  int64_t elementBytes = getElementBytes(value.getElementType());
  for (int64_t number = 0; number < cuts.countShards(); ++number) {
    std::vector<char> bytes(value.getNumElements() * elementBytes);
    Shard(shards.getWhole().getShapedType().getShape(), elementBytes, cuts,
          cuts.getFirstHolder(number))
        .take(bytes.data(), whole.data());
    visit(bytes);
  }
}

ElementsAttr createLike(ElementsAttr like, RankedTensorType type,
                        std::vector<char> bytes) {
  ShardsAttr shards = getShards(like);
  if (!shards)
    return createConstant(type, std::move(bytes));
  Axes axes = listAxes(read(shards.getSharding()));
  RankedTensorType flat =
      type.clone({countPlaces(axes) * type.getNumElements()});
  return ShardsAttr::get(type.getContext(),
                         createConstant(flat, std::move(bytes)),
                         write(type.getContext(), {axes}), type);
}

} // namespace hloc
