#include "compiler/artifact/Variables.h"
#include "compiler/import/frontend/Signature.h"
#include "ir/hloc/Annotations.h"

#include "llvm/ADT/MapVector.h"

namespace hloc {

/// By name, the arguments that stand for each.
static llvm::MapVector<StringAttr, SmallVector<Value>>
findArguments(ArrayRef<Program> programs) {
  llvm::MapVector<StringAttr, SmallVector<Value>> arguments;
  for (const Program &program : programs) {
    func::FuncOp entry = program.function.get();
    for (BlockArgument argument : entry.getArguments())
      if (auto name = entry.getArgAttrOfType<StringAttr>(
              argument.getArgNumber(), kVariableAttr))
        arguments[name].push_back(argument);
  }
  return arguments;
}

std::vector<Variable> listVariables(ArrayRef<Program> programs) {
  std::vector<Variable> variables;
  for (auto &[name, arguments] : findArguments(programs))
    variables.push_back({describeTensor(name, arguments[0].getType()),
                         getDevice(arguments[0])});
  return variables;
}

LogicalResult checkVariables(ArrayRef<Program> programs) {
  for (auto &[name, arguments] : findArguments(programs))
    for (Value other : arguments)
      if (other.getType() != arguments[0].getType() ||
          getDevice(other) != getDevice(arguments[0]))
        return emitError(other.getLoc())
               << "variable '" << name.getValue() << "' is "
               << arguments[0].getType() << " on " << getDevice(arguments[0])
               << " in one entry point, and " << other.getType() << " on "
               << getDevice(other) << " in another";
  return success();
}

} // namespace hloc
