#include "compiler/import/hlo/Instruction.h"

#include "llvm/ADT/StringExtras.h"

namespace hloc::hlo {

bool Instruction::checkArrays(size_t count) const {
  auto isArray = [](const HloShape &shape) {
    auto tensor = dyn_cast_if_present<RankedTensorType>(shape.type);
    return tensor && tensor.hasStaticShape();
  };
  if (operands.size() != count || !isArray(shape) ||
      !llvm::all_of(operands,
                    [&](const Node *node) { return isArray(node->shape); }))
    fail("must take " + Twine(count) + " arrays of known size and give one");
  return source.isGood();
}

Values Instruction::getInputs() const {
  Values inputs;
  for (const Node *operand : operands)
    inputs.append(operand->values);
  return inputs;
}

func::FuncOp Instruction::readCallee(Scanner &scanner) const {
  StringRef name = scanner.readName();
  func::FuncOp callee = computations.lookup(name);
  if (!callee)
    source.fail(name.begin(),
                "no computation '" + name + "' comes before this");
  return callee;
}

func::FuncOp Instruction::takeCallee(StringRef field) {
  Scanner scanner = fields.take(field);
  return readCallee(scanner);
}

SmallVector<func::FuncOp> Instruction::takeCallees(StringRef field) {
  SmallVector<func::FuncOp> callees;
  Scanner scanner = fields.take(field);
  scanner.expect("{");
  scanner.readItems("}", [&] { callees.push_back(readCallee(scanner)); });
  return callees;
}

template <typename Attr>
static Attribute findKeyword(MLIRContext *context, StringRef word) {
  auto value = symbolizeEnum<decltype(Attr().getValue())>(word);
  return value ? Attr::get(context, *value) : Attribute();
}

static Attribute takeKeyword(Instruction &in, const Conversion &row) {
  StringRef word = row.otherwise.empty() || in.fields.has(row.field)
                       ? in.fields.take(row.field).readName()
                       : row.otherwise;
  word.consume_front("rng_");
  auto *find =
      llvm::StringSwitch<Attribute (*)(MLIRContext *, StringRef)>(row.field)
          .Case("algorithm", findKeyword<RngAlgorithmAttr>)
          .Case("direction", findKeyword<ComparisonDirectionAttr>)
          .Case("distribution", findKeyword<RngDistributionAttr>)
          .Case("fft_type", findKeyword<FftTypeAttr>)
          .Case("transpose_a", findKeyword<TransposeAttr>)
          .Default(findKeyword<ComparisonTypeAttr>);
  Attribute value = find(in.source.getContext(), word.upper());
  if (!value)
    in.fail("cannot have the " + row.field + " '" + word + "'");
  return value;
}

/// Null for a region.
static Attribute take(Instruction &in, const Conversion &row) {
  Builder &builder = in.b.builder;
  switch (row.kind) {
  case Conversion::Bool:
    return builder.getBoolAttr(in.fields.takeBool(row.field));
  case Conversion::Int32:
    return builder.getI32IntegerAttr(
        std::clamp<int64_t>(in.fields.takeInteger(row.field), -1, INT32_MAX));
  case Conversion::Int64:
    return builder.getI64IntegerAttr(in.fields.takeInteger(row.field));
  case Conversion::Float: {
    float value = 0;
    if (!llvm::to_float(in.fields.take(row.field).peek(), value))
      in.fail("needs a number for '" + row.field + "'");
    return builder.getF32FloatAttr(value);
  }
  case Conversion::List:
    return builder.getDenseI64ArrayAttr(in.fields.takeList(row.field));
  case Conversion::OnlyItem: {
    Shape list = in.fields.takeList(row.field);
    if (list.size() != 1)
      in.fail("needs one item in '" + row.field + "'");
    return builder.getI64IntegerAttr(list.empty() ? 0 : list[0]);
  }
  case Conversion::Keyword:
    return takeKeyword(in, row);
  case Conversion::Callee:
    in.addRegion(in.takeCallee(row.field));
    break;
  }
  return nullptr;
}

void Instruction::convert(const Conversion &conversion) {
  if (Attribute value = take(*this, conversion))
    set(conversion.name.empty() ? conversion.field : conversion.name, value);
}

void Instruction::addRegion(func::FuncOp callee,
                            std::optional<ValueRange> captured) {
  if (!callee)
    return;
  Block &block =
      regions.emplace_back(std::make_unique<Region>())->emplaceBlock();
  if (!captured)
    for (Type type : callee.getArgumentTypes())
      block.addArgument(type, b.loc);
  OpBuilder inner(b.loc.getContext());
  inner.setInsertionPointToEnd(&block);
  auto call = func::CallOp::create(inner, b.loc, callee,
                                   captured.value_or(block.getArguments()));
  ReturnOp::create(inner, b.loc, call.getResults());
}

Values Instruction::create(StringRef name, ValueRange inputs) {
  if (!source.isGood())
    return {};
  OperationState state(b.loc, name, inputs, shape.flatten(),
                       attributes.getAttrs(), {}, regions);
  return b.builder.create(state)->getResults();
}

} // namespace hloc::hlo
