#include "passes/probes/ProbeTable.h"
#include "support/Glob.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

namespace hloc {

std::vector<std::string> ProbedTensor::getAliases() const {
  if (!isWatchable)
    return {};
  std::vector<std::string> aliases;
  auto add = [&](const Twine &alias) {
    if (!alias.str().empty() && !llvm::is_contained(aliases, alias.str()))
      aliases.push_back(alias.str());
  };
  add(name);
  add(name + "#" + Twine(occurrence));
  if (auto [outer, inner] = StringRef(name).split('/');
      outer.starts_with("jit(") && !inner.empty()) {
    add(inner);
    add(inner + "#" + Twine(occurrence));
  }
  // A TensorFlow node stands for all of its outputs.
  if (auto [node, slot] = StringRef(name).rsplit(':');
      location.empty() && !slot.empty() && llvm::all_of(slot, llvm::isDigit))
    add(node);
  add(location);
  add(llvm::sys::path::filename(location));
  return aliases;
}

bool ProbedTensor::matches(StringRef glob) const {
  return llvm::any_of(
      getAliases(), [&](StringRef alias) { return matchesGlob(glob, alias); });
}

void recordProbes(func::FuncOp function, ArrayRef<ProbedTensor> tensors,
                  bool isComplete) {
  Builder b(function);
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
    tensors.push_back(
        {text("name"), text("op"), text("location"), number("occurrence"),
         cast<RankedTensorType>(row.getAs<TypeAttr>("type").getValue()),
         hloc_abi_origin(number("origin")), number("loop_depth"),
         Shape(row.getAs<DenseI64ArrayAttr>("operands").asArrayRef()),
         row.getAs<BoolAttr>("watchable").getValue()});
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
