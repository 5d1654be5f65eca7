// Parsers and printers for the pieces of StableHLO's pretty forms.

#ifndef HLOC_IR_STABLEHLO_SYNTAX_H
#define HLOC_IR_STABLEHLO_SYNTAX_H

#include "ir/stablehlo/Stablehlo.h"

namespace hloc {

/// `[1, 2]`
FailureOr<Shape> parseDimList(AsmParser &parser);
void printDimList(AsmPrinter &printer, ArrayRef<int64_t> dims);

/// `{attributes} : T` if every operand and the result are of type T, else with
/// a function type.
ParseResult parseTypeSuffix(OpAsmParser &parser, OperationState &state,
                            ArrayRef<OpAsmParser::UnresolvedOperand> operands);
void printTypeSuffix(OpAsmPrinter &printer, Operation *op,
                     ArrayRef<StringRef> elided = {});

ParseResult parsePointwise(OpAsmParser &parser, OperationState &state);
void printPointwise(OpAsmPrinter &printer, Operation *op);

/// `%a, %b,`
ParseResult
parseLeadingOperands(OpAsmParser &parser,
                     SmallVectorImpl<OpAsmParser::UnresolvedOperand> &operands);
void printLeadingOperands(OpAsmPrinter &printer, Operation *,
                          OperandRange operands);

/// `[0:4, 1:9:2]`
ParseResult parseRanges(OpAsmParser &parser, DenseI64ArrayAttr &starts,
                        DenseI64ArrayAttr &limits, DenseI64ArrayAttr &strides);
void printRanges(OpAsmPrinter &printer, Operation *, ArrayRef<int64_t> starts,
                 ArrayRef<int64_t> limits, ArrayRef<int64_t> strides);

/// `<name = value, ...>`, kept as a dictionary.
ParseResult parseFields(AsmParser &parser, Attribute &dictionary);

/// `, precision = [DEFAULT, HIGH]`, or nothing.
ParseResult parsePrecision(OpAsmParser &parser, ArrayAttr &precision);
void printPrecision(OpAsmPrinter &printer, Operation *, ArrayAttr precision);

/// `batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = ...`
ParseResult parseDotOptions(OpAsmParser &parser, DotDimensionsAttr &dims,
                            ArrayAttr &precision, Attribute &algorithm);
void printDotOptions(OpAsmPrinter &printer, Operation *, DotDimensionsAttr dims,
                     ArrayAttr precision, Attribute algorithm);

/// `[b, 0, f]x[0, i, o]->[b, 0, f]`
ParseResult parseConvLayouts(AsmParser &parser, ConvDimensionsAttr &dims);
void printConvLayouts(AsmPrinter &printer, Operation *,
                      ConvDimensionsAttr dims);

/// `{stride = [2], pad = [[1, 1]], ...}`
ParseResult parseConvWindow(OpAsmParser &parser, DenseI64ArrayAttr &strides,
                            DenseIntElementsAttr &padding,
                            DenseI64ArrayAttr &lhsDilation,
                            DenseI64ArrayAttr &rhsDilation,
                            DenseBoolArrayAttr &reversal);
void printConvWindow(OpAsmPrinter &printer, Operation *,
                     DenseI64ArrayAttr strides, DenseIntElementsAttr padding,
                     DenseI64ArrayAttr lhsDilation,
                     DenseI64ArrayAttr rhsDilation,
                     DenseBoolArrayAttr reversal);

/// `@name`
ParseResult parseCallTarget(OpAsmParser &parser, StringAttr &target);
void printCallTarget(OpAsmPrinter &printer, Operation *, StringAttr target);

} // namespace hloc

#endif // HLOC_IR_STABLEHLO_SYNTAX_H
