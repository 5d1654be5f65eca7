// The HLO opcodes that become no op, several, or one with other operands.

#include "compiler/import/hlo/Instruction.h"
#include "ir/base/Dims.h"
#include "ir/base/ElementTypes.h"

#include "mlir/AsmParser/AsmParser.h"

namespace hloc::hlo {

using enum Conversion::Kind;

/// Layouts do not matter, so a copy is its operand.
static Values forwardAll(Instruction &in) { return in.getInputs(); }

static Values forwardFirst(Instruction &in) {
  return in.operands.empty() ? Values() : in.operands[0]->values;
}

static Values translateElement(Instruction &in) {
  int64_t index = in.opcode == "copy-done" ? 0 : in.fields.takeInteger("index");
  if (in.operands.size() == 1)
    if (std::optional<Node> element = in.operands[0]->getElement(index))
      return element->values;
  in.fail("needs a tuple that has an element " + Twine(index));
  return {};
}

/// The copy, its source, and a word of state.
static Values translateCopyStart(Instruction &in) {
  Values values = in.getInputs();
  values.append(in.getInputs());
  values.push_back(in.b.splat({}, in.b.builder.getIntegerType(32, false), 0));
  return values;
}

/// Reads the operand's memory in the result's layout.
static Values translateBitcast(Instruction &in) {
  if (!in.checkArrays(1))
    return {};
  Value value = in.operands[0]->values[0];
  const Shape &from = in.operands[0]->shape.order, &to = in.shape.order;
  auto type = cast<RankedTensorType>(in.shape.type);
  int64_t fromBits = getBitWidth(elementOf(value));
  int64_t toBits = getBitWidth(type.getElementType());
  if (int64_t(from.size()) != rankOf(value) ||
      int64_t(to.size()) != type.getRank() ||
      sizeOf(value) * fromBits != type.getNumElements() * toBits ||
      std::max(fromBits, toBits) % std::min(fromBits, toBits) != 0) {
    in.fail("needs two arrays of as many bits, in layouts without tiles");
    return {};
  }
  value = in.b.transpose(value, from);
  if (elementOf(value) != type.getElementType()) {
    int64_t count = std::min(sizeOf(value), type.getNumElements());
    auto group = [&](int64_t bits, int64_t other) {
      return bits < other ? Shape{count, other / bits} : Shape{count};
    };
    value = in.b.create<BitcastConvertOp>(
        type.clone(group(toBits, fromBits)),
        in.b.reshape(value, group(fromBits, toBits)));
  }
  value = in.b.reshape(value, pick(type.getShape(), to));
  return {in.b.transpose(value, invertPermutation(to))};
}

static Values translateCall(Instruction &in) {
  if (auto callee = in.takeCallee(in.opcode == "call" ? "to_apply" : "calls"))
    in.set("callee", SymbolRefAttr::get(callee));
  return in.create("func.call", in.getInputs());
}

static Values translateConditional(Instruction &in) {
  SmallVector<func::FuncOp> branches;
  if (in.fields.has("branch_computations"))
    branches = in.takeCallees("branch_computations");
  else
    branches = {in.takeCallee("true_computation"),
                in.takeCallee("false_computation")};
  if (in.operands.size() != branches.size() + 1 ||
      in.operands[0]->shape.isTuple()) {
    in.fail("needs a selector, and an operand for each branch");
    return {};
  }
  for (auto [branch, operand] :
       llvm::zip(branches, llvm::drop_begin(in.operands)))
    in.addRegion(branch, ValueRange(operand->values));
  Value selector = in.operands[0]->values[0];
  return in.create(isTensorOf(selector.getType(), "b") ? "stablehlo.if"
                                                       : "stablehlo.case",
                   selector);
}

static Values translateRng(Instruction &in) {
  if (!in.checkArrays(2))
    return {};
  in.convert({Keyword, "distribution", "rng_distribution"});
  Values inputs = in.getInputs();
  inputs.push_back(in.b.constant(in.b.builder.getI64TensorAttr(
      cast<RankedTensorType>(in.shape.type).getShape())));
  return in.create("stablehlo.rng", inputs);
}

static Values translateDynamicReshape(Instruction &in) {
  Values inputs = in.getInputs(), sizes;
  Type i32 = RankedTensorType::get({}, in.b.builder.getI32Type());
  if (inputs.size() < 2 ||
      llvm::any_of(llvm::drop_begin(inputs),
                   [&](Value size) { return size.getType() != i32; })) {
    in.fail("needs an array and its sizes");
    return {};
  }
  for (Value size : llvm::drop_begin(inputs))
    sizes.push_back(in.b.reshape(size, {1}));
  return in.create("stablehlo.dynamic_reshape",
                   {inputs[0], in.b.concatenate(sizes, 0)});
}

static Values translateTopK(Instruction &in) {
  Values inputs = in.getInputs();
  SmallVector<Type> types = in.shape.flatten();
  if (inputs.size() != 1 || types.size() != 2 ||
      !isTensorOf(inputs[0].getType(), "bsuf") ||
      !isTensorOf(types[0], "bsuf") ||
      cast<ShapedType>(types[0]).getRank() == 0) {
    in.fail("must take one array of real numbers and give two");
    return {};
  }
  // Both of these reverse the total order of their types exactly.
  auto flip = [&,
               isLargest = in.fields.takeBool("largest", true)](Value value) {
    return isLargest                   ? value
           : isFloat(elementOf(value)) ? in.b.apply<NegOp>(value)
                                       : in.b.apply<NotOp>(value);
  };
  int64_t k = cast<ShapedType>(types[0]).getShape().back();
  in.set("k", in.b.builder.getI64IntegerAttr(in.fields.takeInteger("k", k)));
  Values results = in.create("chlo.top_k", flip(inputs[0]));
  if (!results.empty())
    results[0] = flip(results[0]);
  return results;
}

static Values translateScan(Instruction &in) {
  int64_t carries = in.fields.takeInteger("num_carries");
  Values inputs = in.getInputs();
  int64_t numInputs = inputs.size(), numResults = in.shape.flatten().size();
  if (carries < 0 || carries > std::min(numInputs, numResults)) {
    in.fail("has more carries than operands or results");
    return {};
  }
  in.convert({OnlyItem, "dimensions", "dimension"});
  in.convert({Bool, "is_reverse"});
  in.convert({Callee, "to_apply"});
  for (auto [name, count] : {std::pair("operandSegmentSizes", numInputs),
                             std::pair("resultSegmentSizes", numResults)})
    in.set(name, in.b.builder.getDenseI32ArrayAttr(
                     {int32_t(count - carries), int32_t(carries)}));
  return in.create("chlo.scan", inputs);
}

/// A typed call has an MLIR dictionary; others have JSON or any string.
static Attribute readBackendConfig(Scanner scanner, MLIRContext *context) {
  std::string text = scanner.peek().starts_with("\"") ? scanner.readString()
                                                      : scanner.peek().str();
  ScopedDiagnosticHandler quiet(context, [](Diagnostic &) {});
  Attribute options =
      text.starts_with("{") ? parseAttribute(text, context) : nullptr;
  return options ? options : StringAttr::get(context, text);
}

static Values translateCustomCall(Instruction &in) {
  std::string target = in.fields.take("custom_call_target").readString();
  SmallVector<func::FuncOp> callees;
  if (in.fields.has("called_computations"))
    callees = in.takeCallees("called_computations");
  if (in.fields.has("to_apply"))
    callees.push_back(in.takeCallee("to_apply"));
  if (!in.source.isGood())
    return {};
  if (target == "TopK")
    return translateTopK(in);

  Builder &builder = in.b.builder;
  in.set("call_target_name", builder.getStringAttr(target));
  if (!callees.empty())
    in.set("called_computations",
           builder.getArrayAttr(llvm::map_to_vector(
               callees, [](func::FuncOp callee) -> Attribute {
                 return SymbolRefAttr::get(callee);
               })));
  in.convert({Bool, "custom_call_has_side_effect", "has_side_effect"});
  if (in.fields.has("backend_config"))
    in.set("backend_config", readBackendConfig(in.fields.take("backend_config"),
                                               builder.getContext()));
  // Only vendor libraries' calls have these, and those are refused by name.
  for (StringRef name : {"window", "dim_labels", "feature_group_count",
                         "batch_group_count", "literal"})
    in.fields.takeText(name, "");
  return in.create("stablehlo.custom_call", in.getInputs());
}

constexpr std::pair<StringLiteral, Values (*)(Instruction &)> kIrregular[] = {
    {"add-dependency", forwardFirst},
    {"bitcast", translateBitcast},
    {"call", translateCall},
    {"conditional", translateConditional},
    {"copy", forwardAll},
    {"copy-done", translateElement},
    {"copy-start", translateCopyStart},
    {"custom-call", translateCustomCall},
    {"domain", forwardAll},
    {"dynamic-reshape", translateDynamicReshape},
    {"fusion", translateCall},
    {"get-tuple-element", translateElement},
    {"rng", translateRng},
    {"scan", translateScan},
    {"topk", translateTopK},
    {"tuple", forwardAll}};

std::optional<Values> translateIrregular(Instruction &in) {
  for (auto [opcode, translateOne] : kIrregular)
    if (opcode == in.opcode)
      return translateOne(in);
  return std::nullopt;
}

} // namespace hloc::hlo
