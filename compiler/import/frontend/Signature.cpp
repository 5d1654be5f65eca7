#include "compiler/import/frontend/Signature.h"
#include "compiler/import/frontend/FlattenSignature.h"
#include "compiler/import/frontend/InputSizes.h"
#include "ir/base/ElementTypes.h"
#include "ir/hloc/Annotations.h"
#include "ir/hloc/Carried.h"
#include "ir/hloc/ShardingOps.h"
#include "ir/stablehlo/Checks.h"
#include "ir/stablehlo/Constants.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/JSON.h"

namespace hloc {

/// Keeps each name that is the only one of its kind and cannot be mistaken for
/// a position; the others become PREFIX0, PREFIX1, ...
static SmallVector<std::string> makeNamesUnique(ArrayRef<StringRef> given,
                                                StringRef prefix) {
  llvm::StringMap<int> counts;
  for (StringRef name : given)
    ++counts[name];
  SmallVector<std::string> names;
  for (auto [position, name] : llvm::enumerate(given)) {
    StringRef number = name;
    bool isPositional = number.consume_front(prefix) && !number.empty() &&
                        llvm::all_of(number, llvm::isDigit);
    bool isUsable = !name.empty() && counts[name] == 1 && !isPositional &&
                    !name.contains('\0') && llvm::json::isUTF8(name);
    names.push_back(isUsable ? name.str() : (prefix + Twine(position)).str());
  }
  return names;
}

StringRef findInputName(func::FuncOp entry, BlockArgument argument) {
  if (auto named = dyn_cast<NameLoc>(argument.getLoc()))
    return named.getName();
  if (auto name = entry.getArgAttrOfType<StringAttr>(argument.getArgNumber(),
                                                     "jax.arg_info"))
    return name;
  // A shape-polymorphic @main leaves the names to the function that it wraps.
  constexpr StringLiteral kWrapped = "_wrapped_jax_export_main";
  for (OpOperand &use : argument.getUses()) {
    auto call = dyn_cast<func::CallOp>(use.getOwner());
    if (!call || call.getCallee() != kWrapped)
      continue;
    auto inner = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
        call, call.getCalleeAttr());
    if (inner.isExternal())
      continue;
    Location loc = inner.getArgument(use.getOperandNumber()).getLoc();
    if (auto named = dyn_cast<NameLoc>(loc))
      return named.getName();
  }
  return "";
}

static void nameTensors(func::FuncOp entry) {
  Builder builder(entry);
  SmallVector<StringRef> inputs, outputs;
  for (BlockArgument argument : entry.getArguments())
    inputs.push_back(findInputName(entry, argument));
  for (unsigned i = 0; i < entry.getNumResults(); ++i) {
    auto name = entry.getResultAttrOfType<StringAttr>(i, "jax.result_info");
    if (!name)
      name = entry.getResultAttrOfType<StringAttr>(i, kNameAttr);
    outputs.push_back(name ? name.getValue() : "");
  }

  // All at once: setting them one by one is quadratic.
  SmallVector<NamedAttrList> inputAttrs, outputAttrs;
  for (auto [i, name] : llvm::enumerate(makeNamesUnique(inputs, "arg"))) {
    NamedAttrList &attrs = inputAttrs.emplace_back(entry.getArgAttrDict(i));
    attrs.set(kNameAttr, builder.getStringAttr(name));
    attrs.set(kPositionAttr, builder.getI64IntegerAttr(i));
  }
  for (auto [i, name] : llvm::enumerate(makeNamesUnique(outputs, "out"))) {
    NamedAttrList &attrs = outputAttrs.emplace_back();
    attrs.set(kNameAttr, builder.getStringAttr(name));
    if (Attribute variable = entry.getResultAttr(i, kVariableAttr))
      attrs.set(kVariableAttr, variable);
  }
  auto toDictionaries = [&](ArrayRef<NamedAttrList> lists) {
    return llvm::map_to_vector(lists, [&](const NamedAttrList &list) {
      return list.getDictionary(entry.getContext());
    });
  };
  entry.setAllArgAttrs(toDictionaries(inputAttrs));
  entry.setAllResultAttrs(toDictionaries(outputAttrs));
}

/// Donation is a permission, so one that cannot be used is dropped.
static void pairDonations(func::FuncOp entry) {
  BitVector isTaken(entry.getNumResults());
  for (unsigned output = 0; output < isTaken.size(); ++output)
    isTaken[output] = bool(entry.getResultAttr(output, kVariableAttr));
  auto donate = [&](unsigned input, uint64_t output) {
    if (output >= isTaken.size() || isTaken[output] ||
        entry.getArgumentTypes()[input] != entry.getResultTypes()[output] ||
        entry.getArgAttr(input, kDonatedAttr))
      return;
    isTaken.set(output);
    entry.setArgAttr(input, kDonatedAttr,
                     Builder(entry).getI64IntegerAttr(output));
  };
  for (unsigned i = 0; i < entry.getNumArguments(); ++i)
    if (auto output =
            entry.getArgAttrOfType<IntegerAttr>(i, "tf.aliasing_output"))
      donate(i, output.getValue().getLimitedValue());
  for (unsigned i = 0; i < entry.getNumArguments(); ++i)
    if (auto donor = entry.getArgAttrOfType<BoolAttr>(i, "jax.buffer_donor");
        donor && donor.getValue())
      for (unsigned output = 0; output < isTaken.size(); ++output)
        donate(i, output);
}

/// Each next value of a variable takes the buffer of its present one.
static void pairVariables(func::FuncOp entry) {
  DenseMap<Attribute, int64_t> results;
  for (unsigned i = 0; i < entry.getNumResults(); ++i)
    if (Attribute name = entry.getResultAttr(i, kVariableAttr))
      results[name] = i;
  SmallVector<DictionaryAttr> attrs;
  entry.getAllArgAttrs(attrs);
  for (DictionaryAttr &each : attrs)
    if (auto result = results.find(each.get(kVariableAttr));
        result != results.end()) {
      NamedAttrList list(each);
      list.set(kDonatedAttr, Builder(entry).getI64IntegerAttr(result->second));
      each = list.getDictionary(entry.getContext());
    }
  entry.setAllArgAttrs(attrs);
}

LogicalResult describeSignature(func::FuncOp entry) {
  flattenSignature(entry);
  for (auto [kind, types] : {std::pair("input", entry.getArgumentTypes()),
                             std::pair("output", entry.getResultTypes())})
    for (auto [position, type] : llvm::enumerate(types))
      if (!isTensorOf(type, "bsufc"))
        return emitError(entry.getLoc())
               << kind << " " << position << " has type " << type
               << ", but only ranked tensors of numbers are supported";
  nameTensors(entry);
  pairDonations(entry);
  pairVariables(entry);
  return success();
}

GraphTensor describeTensor(StringAttr name, Type type, DictionaryAttr attrs) {
  GraphTensor tensor = {
      name.str(), *getAbiType(getElementTypeOrSelf(type)), {}};
  for (int64_t size : cast<ShapedType>(type).getShape())
    tensor.shape.push_back(
        ShapedType::isDynamic(size) ? GraphTensor::kUnknownSize : size);
  if (auto whole =
          attrs ? attrs.getAs<DenseI64ArrayAttr>(kWholeShapeAttr) : nullptr) {
    tensor.shape = whole.asArrayRef();
    tensor.cuts = attrs.getAs<ShardingAttr>(kShardingAttr).getCuts();
  }
  return tensor;
}

std::vector<GraphTensor> getInputs(func::FuncOp entry) {
  std::vector<GraphTensor> inputs;
  for (auto [i, type] : llvm::enumerate(entry.getArgumentTypes()))
    if (!entry.getArgAttr(i, kVariableAttr) &&
        !entry.getArgAttr(i, kCarriedAttr) && !entry.getArgAttr(i, kSeedAttr) &&
        !entry.getArgAttr(i, kSizesAttr) &&
        !entry.getArgAttr(i, kDeviceNumberAttr))
      inputs.push_back(
          describeTensor(entry.getArgAttrOfType<StringAttr>(i, kNameAttr), type,
                         entry.getArgAttrDict(i)));
  return inputs;
}

std::vector<GraphTensor> getOutputs(func::FuncOp entry) {
  std::vector<GraphTensor> outputs;
  for (auto [i, type] : llvm::enumerate(entry.getResultTypes()))
    if (!entry.getResultAttr(i, kVariableAttr) &&
        !entry.getResultAttr(i, kCarriedAttr) &&
        !entry.getResultAttr(i, kStatusAttr) &&
        !entry.getResultAttr(i, kSizesAttr))
      outputs.push_back(
          describeTensor(entry.getResultAttrOfType<StringAttr>(i, kNameAttr),
                         type, entry.getResultAttrDict(i)));
  return outputs;
}

int64_t getInputPosition(func::FuncOp entry, unsigned input) {
  return entry.getArgAttrOfType<IntegerAttr>(input, kPositionAttr).getInt();
}

int64_t getDonatedInput(func::FuncOp entry, unsigned output) {
  for (unsigned input = 0; input < entry.getNumArguments(); ++input)
    if (auto to = entry.getArgAttrOfType<IntegerAttr>(input, kDonatedAttr);
        to && to.getInt() == output)
      return input;
  return -1;
}

LogicalResult bindInputs(func::FuncOp entry, const CompileOptions &options) {
  std::vector<GraphTensor> inputs = getInputs(entry);
  if (failed(bindSizes(entry, inputs, options)))
    return failure();
  OpBuilder builder(entry.getBody());
  entry.setType(builder.getFunctionType(entry.front().getArgumentTypes(),
                                        entry.getResultTypes()));

  BitVector frozen(entry.getNumArguments());
  for (auto [position, bytes] : options.frozenInputs) {
    if (position >= inputs.size() ||
        int64_t(bytes.size()) != getTensorBytes(entry.getArgument(position)))
      return emitError(entry.getLoc())
             << "the value given to freeze input " << position
             << " does not have that input's size";
    BlockArgument input = entry.getArgument(position);
    ArrayRef<char> data(reinterpret_cast<const char *>(bytes.data()),
                        bytes.size());
    Value value = ConstantOp::create(builder, input.getLoc(),
                                     borrowConstant(typeOf(input), data));
    if (auto sharding =
            entry.getArgAttrOfType<ShardingAttr>(position, kShardingAttr))
      value = ShardOp::create(builder, input.getLoc(), input.getType(), value,
                              sharding);
    input.replaceAllUsesWith(value);
    frozen.set(position);
  }
  return entry.eraseArguments(frozen);
}

} // namespace hloc
