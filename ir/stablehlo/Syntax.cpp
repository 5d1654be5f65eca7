// The pretty forms of ops without regions.

#include "ir/stablehlo/Syntax.h"

namespace hloc {

using Operands = SmallVector<OpAsmParser::UnresolvedOperand>;
using Delimiter = AsmParser::Delimiter;

static ParseResult parseDimsInto(AsmParser &parser, Shape &dims) {
  return parser.parseCommaSeparatedList(Delimiter::Square, [&] {
    return parser.parseInteger(dims.emplace_back());
  });
}

FailureOr<Shape> parseDimList(AsmParser &parser) {
  Shape dims;
  if (parseDimsInto(parser, dims))
    return failure();
  return dims;
}

void printDimList(AsmPrinter &printer, ArrayRef<int64_t> dims) {
  printer << '[';
  llvm::interleaveComma(dims, printer);
  printer << ']';
}

ParseResult parseTypeSuffix(OpAsmParser &parser, OperationState &state,
                            ArrayRef<OpAsmParser::UnresolvedOperand> operands) {
  Type type;
  SMLoc where = parser.getCurrentLocation();
  if (parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseColonType(type))
    return failure();
  if (auto function = dyn_cast<FunctionType>(type)) {
    state.addTypes(function.getResults());
    return parser.resolveOperands(operands, function.getInputs(), where,
                                  state.operands);
  }

  SmallVector<Type> operandTypes(operands.size(), type);
  StringRef name = state.name.getStringRef();
  if (name == SelectOp::getOperationName()) {
    // `: predicate type, value type`
    if (parser.parseComma() || parser.parseType(type))
      return failure();
    for (size_t i = 1; i < operandTypes.size(); ++i)
      operandTypes[i] = type;
  } else if (name == ComplexOp::getOperationName()) {
    auto complex = dyn_cast<ComplexType>(getElementTypeOrSelf(type));
    if (!complex || !isa<RankedTensorType>(type))
      return parser.emitError(where, "expected a tensor of complex numbers");
    llvm::fill(operandTypes,
               cast<RankedTensorType>(type).clone(complex.getElementType()));
  }
  state.addTypes(type);
  return parser.resolveOperands(operands, operandTypes, where, state.operands);
}

void printTypeSuffix(OpAsmPrinter &printer, Operation *op,
                     ArrayRef<StringRef> elided) {
  printer.printOptionalAttrDict(op->getAttrs(), elided);
  printer << " : ";
  Type result = op->getResult(0).getType();
  if (!isa<SelectOp>(op) &&
      llvm::count(op->getOperandTypes(), result) == op->getNumOperands())
    printer << result;
  else
    printer.printFunctionalType(op);
}

ParseResult parsePointwise(OpAsmParser &parser, OperationState &state) {
  Operands operands;
  return failure(parser.parseOperandList(operands) ||
                 parseTypeSuffix(parser, state, operands));
}

void printPointwise(OpAsmPrinter &printer, Operation *op) {
  printer << ' ' << op->getOperands();
  printTypeSuffix(printer, op);
}

ParseResult parseLeadingOperands(
    OpAsmParser &parser,
    SmallVectorImpl<OpAsmParser::UnresolvedOperand> &operands) {
  while (true) {
    OpAsmParser::UnresolvedOperand operand;
    OptionalParseResult parsed = parser.parseOptionalOperand(operand);
    if (!parsed.has_value())
      return success();
    if (*parsed || parser.parseComma())
      return failure();
    operands.push_back(operand);
  }
}

void printLeadingOperands(OpAsmPrinter &printer, Operation *,
                          OperandRange operands) {
  if (!operands.empty())
    printer << operands << ',';
}

ParseResult parseRanges(OpAsmParser &parser, DenseI64ArrayAttr &starts,
                        DenseI64ArrayAttr &limits, DenseI64ArrayAttr &strides) {
  Shape start, limit, stride;
  if (parser.parseCommaSeparatedList(Delimiter::Square, [&]() -> ParseResult {
        if (parser.parseInteger(start.emplace_back()) || parser.parseColon() ||
            parser.parseInteger(limit.emplace_back()))
          return failure();
        stride.push_back(1);
        return failure(succeeded(parser.parseOptionalColon()) &&
                       parser.parseInteger(stride.back()));
      }))
    return failure();
  starts = parser.getBuilder().getDenseI64ArrayAttr(start);
  limits = parser.getBuilder().getDenseI64ArrayAttr(limit);
  strides = parser.getBuilder().getDenseI64ArrayAttr(stride);
  return success();
}

void printRanges(OpAsmPrinter &printer, Operation *, ArrayRef<int64_t> starts,
                 ArrayRef<int64_t> limits, ArrayRef<int64_t> strides) {
  printer << '[';
  llvm::interleaveComma(llvm::zip(starts, limits, strides), printer,
                        [&](auto range) {
                          auto [start, limit, stride] = range;
                          printer << start << ':' << limit;
                          if (stride != 1)
                            printer << ':' << stride;
                        });
  printer << ']';
}

/// `= [..] x [..]`
static ParseResult parseDimPairs(AsmParser &parser, Shape &lhs, Shape &rhs) {
  return failure(parser.parseEqual() || parseDimsInto(parser, lhs) ||
                 parser.parseKeyword("x") || parseDimsInto(parser, rhs));
}

ParseResult parseFields(AsmParser &parser, Attribute &dictionary) {
  NamedAttrList fields;
  if (parser.parseCommaSeparatedList(
          Delimiter::LessGreater, [&]() -> ParseResult {
            StringRef name;
            Attribute value;
            if (parser.parseKeyword(&name) || parser.parseEqual() ||
                parser.parseAttribute(value))
              return failure();
            fields.set(name, value);
            return success();
          }))
    return failure();
  dictionary = fields.getDictionary(parser.getContext());
  return success();
}

static ParseResult parsePrecisionList(AsmParser &parser, ArrayAttr &precision) {
  SmallVector<Attribute> levels;
  if (parser.parseKeyword("precision") || parser.parseEqual() ||
      parser.parseCommaSeparatedList(Delimiter::Square, [&] {
        levels.push_back(PrecisionAttr::parse(parser, {}));
        return failure(!levels.back());
      }))
    return failure();
  precision = parser.getBuilder().getArrayAttr(levels);
  return success();
}

ParseResult parsePrecision(OpAsmParser &parser, ArrayAttr &precision) {
  return failure(succeeded(parser.parseOptionalComma()) &&
                 parsePrecisionList(parser, precision));
}

void printPrecision(OpAsmPrinter &printer, Operation *, ArrayAttr precision) {
  if (precision && llvm::all_of(precision, llvm::IsaPred<PrecisionAttr>)) {
    printer << ", precision = [";
    llvm::interleaveComma(precision.getAsRange<PrecisionAttr>(), printer,
                          [&](PrecisionAttr level) {
                            printer << stringifyPrecision(level.getValue());
                          });
    printer << ']';
  }
}

ParseResult parseDotOptions(OpAsmParser &parser, DotDimensionsAttr &dims,
                            ArrayAttr &precision, Attribute &algorithm) {
  Shape lhsBatch, rhsBatch, lhsContracting, rhsContracting;
  if (succeeded(parser.parseOptionalLSquare()))
    return parser.emitError(parser.getNameLoc())
           << "is not supported with 'block_scaling_config' or "
              "'sparsity_config'; apply them to the operands first";
  if (succeeded(parser.parseOptionalKeyword("batching_dims")) &&
      (parseDimPairs(parser, lhsBatch, rhsBatch) || parser.parseComma()))
    return failure();
  if (parser.parseKeyword("contracting_dims") ||
      parseDimPairs(parser, lhsContracting, rhsContracting))
    return failure();
  dims = DotDimensionsAttr::get(parser.getContext(), lhsBatch, rhsBatch,
                                lhsContracting, rhsContracting);

  while (succeeded(parser.parseOptionalComma())) {
    if (succeeded(parser.parseOptionalKeyword("algorithm"))) {
      if (parser.parseEqual())
        return failure();
      OptionalParseResult parsed = parser.parseOptionalAttribute(algorithm);
      if (parsed.has_value() ? *parsed : parseFields(parser, algorithm))
        return failure();
      continue;
    }
    if (parsePrecisionList(parser, precision))
      return failure();
  }
  return success();
}

void printDotOptions(OpAsmPrinter &printer, Operation *, DotDimensionsAttr dims,
                     ArrayAttr precision, Attribute algorithm) {
  auto printPairs = [&](StringRef name, ArrayRef<int64_t> lhs,
                        ArrayRef<int64_t> rhs) {
    printer << name << " = ";
    printDimList(printer, lhs);
    printer << " x ";
    printDimList(printer, rhs);
  };
  if (!dims.getLhsBatchingDimensions().empty()) {
    printPairs("batching_dims", dims.getLhsBatchingDimensions(),
               dims.getRhsBatchingDimensions());
    printer << ", ";
  }
  printPairs("contracting_dims", dims.getLhsContractingDimensions(),
             dims.getRhsContractingDimensions());
  printPrecision(printer, nullptr, precision);
  if (algorithm)
    printer << ", algorithm = " << algorithm;
}

ParseResult parseCallTarget(OpAsmParser &parser, StringAttr &target) {
  return parser.parseSymbolName(target);
}

void printCallTarget(OpAsmPrinter &printer, Operation *, StringAttr target) {
  printer.printSymbolName(target.getValue());
}

ParseResult ConstantOp::parse(OpAsmParser &parser, OperationState &state) {
  // `() <{value = ...}> : () -> T`, which old exports hold.
  if (succeeded(parser.parseOptionalLParen()))
    return failure(parser.parseRParen() ||
                   (succeeded(parser.parseOptionalLess()) &&
                    (parser.parseOptionalAttrDict(state.attributes) ||
                     parser.parseGreater())) ||
                   parseTypeSuffix(parser, state, {}));
  ElementsAttr value;
  if (parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseAttribute(value, "value", state.attributes))
    return failure();
  state.addTypes(value.getType());
  return success();
}

void ConstantOp::print(OpAsmPrinter &printer) {
  printer.printOptionalAttrDict((*this)->getAttrs(), {"value"});
  printer << ' ' << getValue();
}

ParseResult ReducePrecisionOp::parse(OpAsmParser &parser,
                                     OperationState &state) {
  Operands operands;
  StringRef format;
  if (parseLeadingOperands(parser, operands) || parser.parseKeyword("format") ||
      parser.parseEqual())
    return failure();
  SMLoc where = parser.getCurrentLocation();
  int32_t exponent = 0, mantissa = 0;
  if (parser.parseKeyword(&format) || !format.consume_front("e") ||
      format.consumeInteger(10, exponent) || !format.consume_front("m") ||
      format.getAsInteger(10, mantissa))
    return parser.emitError(where, "expected a format such as e5m10");
  Builder &builder = parser.getBuilder();
  state.addAttribute("exponent_bits", builder.getI32IntegerAttr(exponent));
  state.addAttribute("mantissa_bits", builder.getI32IntegerAttr(mantissa));
  return parseTypeSuffix(parser, state, operands);
}

void ReducePrecisionOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getOperand() << ", format = e" << getExponentBits() << 'm'
          << getMantissaBits();
  printTypeSuffix(printer, *this, {"exponent_bits", "mantissa_bits"});
}

ParseResult ReverseOp::parse(OpAsmParser &parser, OperationState &state) {
  Operands operands;
  Shape dims;
  if (parseLeadingOperands(parser, operands) || parser.parseKeyword("dims") ||
      parser.parseEqual() || parseDimsInto(parser, dims))
    return failure();
  state.addAttribute("dimensions",
                     parser.getBuilder().getDenseI64ArrayAttr(dims));
  return parseTypeSuffix(parser, state, operands);
}

void ReverseOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getOperand() << ", dims = ";
  printDimList(printer, getDimensions());
  printTypeSuffix(printer, *this, {"dimensions"});
}

ParseResult CholeskyOp::parse(OpAsmParser &parser, OperationState &state) {
  OpAsmParser::UnresolvedOperand operand;
  BoolAttr lower;
  if (parser.parseOperand(operand) ||
      (succeeded(parser.parseOptionalComma()) &&
       (parser.parseKeyword("lower") || parser.parseEqual() ||
        parser.parseAttribute(lower, "lower", state.attributes))))
    return failure();
  return parseTypeSuffix(parser, state, operand);
}

void CholeskyOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getA() << ", lower = " << (getLower() ? "true" : "false");
  printTypeSuffix(printer, *this, {"lower"});
}

ParseResult OptimizationBarrierOp::parse(OpAsmParser &parser,
                                         OperationState &state) {
  if (parser.parseOptionalAttrDict(state.attributes))
    return failure();
  if (succeeded(parser.parseOptionalLParen()))
    return parser.parseRParen();
  Operands operands;
  SMLoc where = parser.getCurrentLocation();
  return failure(
      parser.parseOperandList(operands) ||
      parser.parseColonTypeList(state.types) ||
      parser.resolveOperands(operands, state.types, where, state.operands));
}

void OptimizationBarrierOp::print(OpAsmPrinter &printer) {
  printer.printOptionalAttrDict((*this)->getAttrs());
  if (getValues().empty())
    printer << "()";
  else
    printer << ' ' << getValues() << " : " << getValues().getTypes();
}

} // namespace hloc
