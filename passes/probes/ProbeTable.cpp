#include "passes/probes/ProbeTable.h"
#include "support/TensorNames.h"

namespace hloc {

std::vector<std::string> ProbedTensor::getAliases() const {
  if (!isWatchable)
    return {};
  return listAliases(name, occurrence, frames, outputs);
}

bool ProbedTensor::matches(StringRef glob) const {
  return llvm::any_of(
      getAliases(), [&](StringRef alias) { return matchesAlias(glob, alias); });
}

bool ProbedTensor::isResult() const {
  return origin == HLOC_ORIGIN_PASSED_ON &&
         (op == kOutputOp || op == kNextValueOp);
}

void recordProbes(func::FuncOp function, ArrayRef<ProbedTensor> tensors,
                  bool isComplete) {
  Builder b(function);
  auto list = [&](ArrayRef<std::string> texts) {
    return b.getStrArrayAttr(llvm::to_vector_of<StringRef>(texts));
  };
  auto describe = [&](const ProbedTensor &tensor) -> Attribute {
    return b.getDictionaryAttr(
        {{"name", b.getStringAttr(tensor.name)},
         {"op", b.getStringAttr(tensor.op)},
         {"location", b.getStringAttr(tensor.location)},
         {"occurrence", b.getI64IntegerAttr(tensor.occurrence)},
         {"type", TypeAttr::get(tensor.type)},
         {"origin", b.getI64IntegerAttr(tensor.origin)},
         {"loop_depth", b.getI64IntegerAttr(tensor.loopDepth)},
         {"operands", b.getDenseI64ArrayAttr(tensor.operands)},
         {"frames", list(tensor.frames)},
         {"outputs", list(tensor.outputs)},
         {"slot", b.getI64IntegerAttr(tensor.slot)},
         {"filled_slots", b.getDenseI64ArrayAttr(tensor.filledSlots)},
         {"exchanged", b.getBoolAttr(tensor.isExchanged)},
         {"watchable", b.getBoolAttr(tensor.isWatchable)}});
  };
  function->setAttr(kProbesAttr,
                    b.getArrayAttr(llvm::map_to_vector(tensors, describe)));
  if (isComplete)
    function->setAttr(kCompleteAttr, b.getUnitAttr());
}

void forgetProbes(func::FuncOp function) { function->removeAttr(kProbesAttr); }

bool isProbed(func::FuncOp function) { return function->hasAttr(kProbesAttr); }

bool isCompletelyProbed(func::FuncOp function) {
  return function->hasAttr(kCompleteAttr);
}

std::vector<ProbedTensor> listProbes(func::FuncOp function) {
  std::vector<ProbedTensor> tensors;
  if (!isProbed(function))
    return tensors;
  for (auto row : function->getAttrOfType<ArrayAttr>(kProbesAttr)
                      .getAsRange<DictionaryAttr>()) {
    auto text = [&](StringRef key) { return row.getAs<StringAttr>(key).str(); };
    auto number = [&](StringRef key) {
      return row.getAs<IntegerAttr>(key).getInt();
    };
    auto texts = [&](StringRef key) {
      auto list = row.getAs<ArrayAttr>(key).getAsValueRange<StringAttr>();
      return std::vector<std::string>(list.begin(), list.end());
    };
    auto numbers = [&](StringRef key) {
      return Shape(row.getAs<DenseI64ArrayAttr>(key).asArrayRef());
    };
    tensors.push_back(
        {text("name"), text("op"), text("location"), number("occurrence"),
         cast<RankedTensorType>(row.getAs<TypeAttr>("type").getValue()),
         hloc_abi_origin(number("origin")), number("loop_depth"),
         numbers("operands"), row.getAs<BoolAttr>("watchable").getValue(),
         texts("frames"), texts("outputs"), number("slot"),
         numbers("filled_slots"), row.getAs<BoolAttr>("exchanged").getValue()});
  }
  return tensors;
}

std::optional<hloc_abi_origin> getProbeOrigin(func::FuncOp function,
                                              int64_t number) {
  auto rows = function->getAttrOfType<ArrayAttr>(kProbesAttr);
  if (uint64_t(number) >= rows.size())
    return std::nullopt;
  return hloc_abi_origin(
      cast<DictionaryAttr>(rows[number]).getAs<IntegerAttr>("origin").getInt());
}

SmallVector<ProbeOp> listProbeSites(func::FuncOp function) {
  SmallVector<ProbeOp> sites;
  function.walk([&](ProbeOp probe) { sites.push_back(probe); });
  return sites;
}

} // namespace hloc
