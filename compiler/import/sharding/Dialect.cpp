// Parses `sdy` ops into unregistered ops, whose attributes are kept as text.

#include "compiler/import/sharding/Sharding.h"

#include "mlir/IR/DialectImplementation.h"

namespace hloc {

static bool skipWord(OpAsmParser &parser) {
  std::string word;
  StringAttr symbol;
  APInt number;
  return succeeded(parser.parseOptionalKeywordOrString(&word)) ||
         succeeded(parser.parseOptionalSymbolName(symbol)) ||
         succeeded(parser.parseOptionalEqual()) ||
         succeeded(parser.parseOptionalComma()) ||
         succeeded(parser.parseOptionalQuestion()) ||
         succeeded(parser.parseOptionalArrow()) ||
         parser.parseOptionalInteger(number).has_value();
}

/// Skips a word, or brackets with all that they hold.
static ParseResult skipItem(OpAsmParser &parser) {
  int64_t depth = 0;
  do {
    Attribute other;
    if (!parser.parseOptionalLess() || !parser.parseOptionalLSquare() ||
        !parser.parseOptionalLBrace() || !parser.parseOptionalLParen())
      ++depth;
    else if (depth > 0 &&
             (!parser.parseOptionalGreater() ||
              !parser.parseOptionalRSquare() || !parser.parseOptionalRBrace() ||
              !parser.parseOptionalRParen()))
      --depth;
    else if (!skipWord(parser) && parser.parseOptionalColon() &&
             parser.parseAttribute(other))
      return failure();
  } while (depth > 0);
  return success();
}

/// Skips an item, and makes its text the attribute `name`.
static ParseResult keepItem(OpAsmParser &parser, OperationState &state,
                            StringRef name) {
  const char *begin = parser.getCurrentLocation().getPointer();
  if (skipItem(parser))
    return failure();
  StringRef text(begin, parser.getCurrentLocation().getPointer() - begin);
  state.attributes.set(name, parser.getBuilder().getStringAttr(text));
  return success();
}

/// `@mesh = <["x"=1]>`
static ParseResult parseMesh(OpAsmParser &parser, OperationState &state) {
  StringAttr name;
  return failure(parser.parseSymbolName(name, "sym_name", state.attributes) ||
                 parser.parseEqual() || keepItem(parser, state, "mesh") ||
                 parser.parseOptionalAttrDict(state.attributes));
}

static ParseResult parseConstant(OpAsmParser &parser, OperationState &state) {
  ElementsAttr value;
  if (parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseAttribute(value))
    return failure();
  state.attributes.set("value", value);
  state.addTypes(value.getType());
  return success();
}

static ParseResult parseReturn(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<Type> types;
  return failure(parser.parseOperandList(operands) ||
                 parser.parseOptionalAttrDict(state.attributes) ||
                 (!operands.empty() && parser.parseColonTypeList(types)) ||
                 parser.resolveOperands(operands, types, parser.getNameLoc(),
                                        state.operands));
}

/// `... (%a) ... (%b: T) { ... } : (T) -> T`
static ParseResult parseComputation(OpAsmParser &parser,
                                    OperationState &state) {
  auto skipToParenthesis = [&]() -> ParseResult {
    for (StringRef name; parser.parseOptionalLParen();)
      if (failed(parser.parseOptionalKeyword(&name))
              ? failed(skipItem(parser))
              : parser.parseEqual() || keepItem(parser, state, name))
        return failure();
    return success();
  };
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<OpAsmParser::Argument> arguments;
  FunctionType type;
  if (skipToParenthesis() || parser.parseOperandList(operands) ||
      parser.parseRParen() || skipToParenthesis() ||
      parser.parseArgumentList(arguments, AsmParser::Delimiter::None,
                               /*allowType=*/true, /*allowAttrs=*/true) ||
      parser.parseRParen() ||
      parser.parseRegion(*state.addRegion(), arguments,
                         /*enableNameShadowing=*/false) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(type))
    return failure();
  state.addTypes(type.getResults());
  return parser.resolveOperands(operands, type.getInputs(), parser.getNameLoc(),
                                state.operands);
}

/// `... %a ... : T`
static ParseResult parseAnnotation(OpAsmParser &parser, OperationState &state) {
  OpAsmParser::UnresolvedOperand operand;
  OptionalParseResult found;
  while (!(found = parser.parseOptionalOperand(operand)).has_value())
    if (skipItem(parser))
      return failure();
  while (parser.parseOptionalColon())
    if (*parser.getCurrentLocation().getPointer() == '<'
            ? keepItem(parser, state, "sharding")
            : skipItem(parser))
      return failure();
  Type type;
  if (*found || parser.parseType(type))
    return failure();
  if (state.name.stripDialect() != "sharding_group")
    state.addTypes(type);
  return parser.resolveOperand(operand, type, state.operands);
}

static ParseResult parseOp(OpAsmParser &parser, OperationState &state) {
  auto *parse =
      llvm::StringSwitch<decltype(&parseOp)>(state.name.stripDialect())
          .Case("mesh", parseMesh)
          .Case("constant", parseConstant)
          .Case("return", parseReturn)
          .EndsWith("_computation", parseComputation)
          .Default(parseAnnotation);
  return parse(parser, state);
}

namespace {
struct ShardingDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ShardingDialect)

  explicit ShardingDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context,
                TypeID::get<ShardingDialect>()) {
    allowUnknownOperations();
  }
  static StringRef getDialectNamespace() { return "sdy"; }

  Attribute parseAttribute(DialectAsmParser &parser, Type) const override {
    return StringAttr::get(getContext(), parser.getFullSymbolSpec());
  }
  std::optional<ParseOpHook> getParseOperationHook(StringRef) const override {
    return ParseOpHook(parseOp);
  }
};
} // namespace

void registerShardingDialect(DialectRegistry &registry) {
  registry.insert<ShardingDialect>();
}

} // namespace hloc
