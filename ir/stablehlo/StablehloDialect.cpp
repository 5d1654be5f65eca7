// Registers the StableHLO dialect, with its attributes and types.

#include "ir/stablehlo/Stablehlo.h"
#include "ir/stablehlo/Syntax.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "ir/Interfaces.cpp.inc"
#include "ir/StablehloDialect.cpp.inc"
#include "ir/StablehloEnums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "ir/StablehloAttrs.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "ir/StablehloTypes.cpp.inc"

namespace hloc {

void StablehloDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "ir/StablehloAttrs.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "ir/StablehloTypes.cpp.inc"
      >();
  registerOps();
  registerImportOps();
  // So that import can list every op that it lacks, not only the first.
  allowUnknownOperations();
}

/// <16, ?>
static Attribute parseBounds(DialectAsmParser &parser) {
  Shape bounds;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater, [&] {
        int64_t &bound = bounds.emplace_back(ShapedType::kDynamic);
        return succeeded(parser.parseOptionalQuestion())
                   ? ParseResult(success())
                   : parser.parseInteger(bound);
      }))
    return nullptr;
  return DenseI64ArrayAttr::get(parser.getContext(), bounds);
}

Attribute StablehloDialect::parseAttribute(DialectAsmParser &parser,
                                           Type type) const {
  StringRef mnemonic;
  Attribute attribute;
  if (generatedAttributeParser(parser, &mnemonic, type, attribute).has_value())
    return attribute;
  if (mnemonic == "dot_algorithm" || mnemonic == "result_accuracy")
    return failed(parseFields(parser, attribute)) ? nullptr : attribute;
  if (StringRef mode; mnemonic == "result_accuracy_mode")
    return parser.parseLess() || parser.parseKeyword(&mode) ||
                   parser.parseGreater()
               ? nullptr
               : StringAttr::get(getContext(), mode);
  if (mnemonic == "bounds")
    return parseBounds(parser);
  // The others are hints that change no result, such as aliasing.
  return OpaqueAttr::get(StringAttr::get(getContext(), getNamespace()),
                         parser.getFullSymbolSpec(),
                         NoneType::get(getContext()));
}

void StablehloDialect::printAttribute(Attribute attribute,
                                      DialectAsmPrinter &printer) const {
  (void)generatedAttributePrinter(attribute, printer);
}

Operation *StablehloDialect::materializeConstant(OpBuilder &builder,
                                                 Attribute value, Type type,
                                                 Location loc) {
  auto elements = dyn_cast<ElementsAttr>(value);
  if (!elements || elements.getType() != type)
    return nullptr;
  return ConstantOp::create(builder, loc, elements);
}

} // namespace hloc
