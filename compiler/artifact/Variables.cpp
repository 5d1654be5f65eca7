#include "compiler/artifact/Variables.h"
#include "compiler/import/frontend/Signature.h"
#include "ir/hloc/Annotations.h"
#include "ir/hloc/Carried.h"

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

VaryingAxes Variable::getAxes() const {
  VaryingAxes axes;
  axes.rows = rows;
  axes.texts = texts;
  return axes;
}

std::vector<CarriedTensor> listCarried(ArrayAttr attrs, TypeRange types) {
  std::vector<CarriedTensor> tensors;
  for (size_t i = 0; attrs && i < types.size(); ++i)
    if (auto own = cast<DictionaryAttr>(attrs[i]); own.contains(kCarriedAttr))
      tensors.push_back(
          {describeTensor(own.getAs<StringAttr>(kNameAttr), types[i]),
           VaryingAxes(own)});
  return tensors;
}

/// Makes room for `use`. An axis starts as small as any entry point takes it.
static void widen(Variable &variable, const CarriedTensor &use,
                  const EntrySizes &sizes) {
  size_t rank = use.tensor.shape.size();
  variable.tensor.name = use.tensor.name;
  variable.tensor.elementType = use.tensor.elementType;
  variable.tensor.shape.resize(rank);
  variable.rows.resize(rank);
  variable.texts.resize(rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    int64_t &bound = variable.tensor.shape[axis], &row = variable.rows[axis];
    bound = std::max(bound, use.tensor.shape[axis]);
    if (use.axes.rows.empty() || use.axes.rows[axis] == 0)
      continue;
    const auto *dimension = std::ranges::find(
        sizes.dimensions, use.axes.rows[axis], &EntrySizes::Dimension::row);
    bool isKnown = dimension != sizes.dimensions.end();
    if (row == 0)
      variable.texts[axis] = use.axes.texts[axis];
    if (row == 0 || (isKnown && dimension->range.min < row))
      row = 1 + (isKnown ? dimension->range.min : 0);
  }
}

std::vector<Variable> listVariables(ArrayRef<Program> programs) {
  std::vector<Variable> variables;
  for (auto &[name, arguments] : findArguments(programs)) {
    auto first = cast<BlockArgument>(arguments[0]);
    DictionaryAttr attrs = cast<func::FuncOp>(first.getOwner()->getParentOp())
                               .getArgAttrDict(first.getArgNumber());
    variables.push_back(
        {describeTensor(name, first.getType(), attrs), getDevice(first)});
  }
  llvm::MapVector<std::string, Variable, std::map<std::string, unsigned>>
      carried;
  for (bool isInput : {true, false})
    for (const Program &program : programs) {
      func::FuncOp entry = program.function.get();
      EntrySizes sizes(entry);
      for (const CarriedTensor &use :
           isInput
               ? listCarried(entry.getArgAttrsAttr(), entry.getArgumentTypes())
               : listCarried(entry.getResAttrsAttr(), entry.getResultTypes()))
        widen(carried[use.tensor.name], use, sizes);
    }
  llvm::append_range(variables, llvm::make_second_range(carried));
  return variables;
}

static StringRef getEntryName(Value argument) {
  return cast<func::FuncOp>(argument.getParentBlock()->getParentOp()).getName();
}

LogicalResult checkVariables(ArrayRef<Program> programs) {
  for (auto &[name, arguments] : findArguments(programs))
    for (Value other : arguments)
      if (other.getType() != arguments[0].getType() ||
          getDevice(other) != getDevice(arguments[0]))
        return emitError(other.getLoc())
               << "variable '" << name.getValue() << "' is "
               << arguments[0].getType() << " on " << getDevice(arguments[0])
               << " in entry point '" << getEntryName(arguments[0]) << "', and "
               << other.getType() << " on " << getDevice(other) << " in '"
               << getEntryName(other) << "'";
  return success();
}

} // namespace hloc
