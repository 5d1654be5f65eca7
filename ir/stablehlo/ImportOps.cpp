// The generated classes of the import-only ops, and their pretty forms.

#include "ir/stablehlo/ImportOps.h"
#include "ir/stablehlo/Syntax.h"

namespace hloc {

/// The tuple's type alone: it holds those of the operands.
static ParseResult parseTupleTypes(OpAsmParser &parser,
                                   SmallVectorImpl<Type> &operands,
                                   Type &result) {
  TupleType tuple;
  if (parser.parseType(tuple))
    return failure();
  llvm::append_range(operands, tuple.getTypes());
  result = tuple;
  return success();
}

static void printTupleTypes(OpAsmPrinter &printer, Operation *, TypeRange,
                            Type result) {
  printer << result;
}

/// `(T) -> U`, or `T` for `(T) -> T`.
static ParseResult parseUnaryTypes(OpAsmParser &parser, Type &operand,
                                   Type &result) {
  if (parser.parseType(operand))
    return failure();
  result = operand;
  auto function = dyn_cast<FunctionType>(operand);
  if (!function)
    return success();
  if (function.getNumInputs() != 1 || function.getNumResults() != 1)
    return parser.emitError(parser.getNameLoc(),
                            "expected one operand and one result");
  operand = function.getInput(0);
  result = function.getResult(0);
  return success();
}

static void printUnaryTypes(OpAsmPrinter &printer, Operation *op, Type, Type) {
  printer.printFunctionalType(op);
}

ParseResult AfterAllOp::parse(OpAsmParser &parser, OperationState &state) {
  return parsePointwise(parser, state);
}

void AfterAllOp::print(OpAsmPrinter &printer) {
  printPointwise(printer, *this);
}

} // namespace hloc

#define GET_OP_CLASSES
#include "ir/ImportOps.cpp.inc"

void hloc::StablehloDialect::registerImportOps() {
  addOperations<
#define GET_OP_LIST
#include "ir/ImportOps.cpp.inc"
      >();
}
