// Registers the CHLO dialect. The generated classes are slow to compile.

#include "ir/chlo/Chlo.h"
#include "ir/stablehlo/Syntax.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "ir/ChloDialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "ir/ChloAttrs.cpp.inc"
#define GET_OP_CLASSES
#include "ir/ChloOps.cpp.inc"

namespace hloc::chlo {

void ChloDialect::initialize() {
  addAttributes<RaggedDotDimensionsAttr>();
  addOperations<
#define GET_OP_LIST
#include "ir/ChloOps.cpp.inc"
      >();
  allowUnknownOperations();
}

Attribute ChloDialect::parseAttribute(DialectAsmParser &parser,
                                      Type type) const {
  StringRef mnemonic;
  Attribute attribute;
  if (generatedAttributeParser(parser, &mnemonic, type, attribute).has_value())
    return attribute;
  if (mnemonic == ComparisonDirectionAttr::getMnemonic())
    return ComparisonDirectionAttr::parse(parser, type);
  if (mnemonic == ComparisonTypeAttr::getMnemonic())
    return ComparisonTypeAttr::parse(parser, type);
  if (mnemonic == PrecisionAttr::getMnemonic())
    return PrecisionAttr::parse(parser, type);
  parser.emitError(parser.getNameLoc(), "unknown CHLO attribute ") << mnemonic;
  return nullptr;
}

void ChloDialect::printAttribute(Attribute attribute,
                                 DialectAsmPrinter &printer) const {
  (void)generatedAttributePrinter(attribute, printer);
}

/// `(%inputs) inits (%inits) dimension=0 attributes {...} {body} : types`
ParseResult ScanOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> operands, inits;
  int64_t dimension = 0;
  FunctionType type;
  if (parser.parseOperandList(operands, AsmParser::Delimiter::Paren) ||
      parser.parseKeyword("inits") ||
      parser.parseOperandList(inits, AsmParser::Delimiter::Paren) ||
      parser.parseKeyword("dimension") || parser.parseEqual() ||
      parser.parseInteger(dimension) ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
      parser.parseRegion(*state.addRegion()) || parser.parseColonType(type))
    return failure();
  Builder &builder = parser.getBuilder();
  auto carries = int32_t(inits.size());
  auto setSegments = [&](StringRef name, size_t first) {
    state.attributes.set(
        name, builder.getDenseI32ArrayAttr({int32_t(first), carries}));
  };
  setSegments(getOperandSegmentSizeAttr(), operands.size());
  setSegments(getResultSegmentSizeAttr(), type.getNumResults() - carries);
  state.attributes.set("dimension", builder.getI64IntegerAttr(dimension));
  state.addTypes(type.getResults());
  operands.append(inits);
  return parser.resolveOperands(operands, type.getInputs(), parser.getNameLoc(),
                                state.operands);
}

void ScanOp::print(OpAsmPrinter &printer) {
  printer << '(' << getInputs() << ") inits (" << getInits()
          << ") dimension=" << getDimension();
  printer.printOptionalAttrDictWithKeyword(
      (*this)->getAttrs(),
      {"dimension", getOperandSegmentSizeAttr(), getResultSegmentSizeAttr()});
  printer << ' ';
  printer.printRegion(getBody());
  printer << " : ";
  printer.printFunctionalType(*this);
}

} // namespace hloc::chlo
