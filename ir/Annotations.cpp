#include "ir/Annotations.h"

#include "llvm/Support/Path.h"

namespace hloc {

StringRef getInheritedAttr(Operation *op, StringRef name) {
  for (; op; op = op->getParentOp())
    if (auto value = op->getAttrOfType<StringAttr>(name))
      return value;
  return "";
}

int64_t getBuffer(Value value) {
  // A loop's arguments share the buffers of its results.
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *owner =
      argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
  size_t number = argument ? argument.getArgNumber()
                           : cast<OpResult>(value).getResultNumber();
  return owner->getAttrOfType<DenseI64ArrayAttr>(kBuffersAttr)[number];
}

std::string getSourceName(Location loc) {
  if (auto named = dyn_cast<NameLoc>(loc))
    return named.getName().str();
  if (auto fused = dyn_cast<FusedLoc>(loc))
    return fused.getLocations().empty()
               ? ""
               : getSourceName(fused.getLocations().front());
  auto call = dyn_cast<CallSiteLoc>(loc);
  if (!call)
    return "";
  std::string caller = getSourceName(call.getCaller());
  std::string callee = getSourceName(call.getCallee());
  return caller + (caller.empty() || callee.empty() ? "" : "/") + callee;
}

std::string getSourceLine(Location loc) {
  auto line = loc->findInstanceOf<FileLineColRange>();
  if (!line)
    return "";
  return (line.getFilename().getValue() + ":" + Twine(line.getStartLine()))
      .str();
}

std::string describeOp(Operation *op) {
  std::string name = getSourceName(op->getLoc());
  if (name.empty())
    name = llvm::sys::path::filename(getSourceLine(op->getLoc())).str();
  return name.empty() ? op->getName().getStringRef().str() : name;
}

} // namespace hloc
