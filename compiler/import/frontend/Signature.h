// The inputs and outputs of the entry function.

#ifndef HLOC_COMPILER_IMPORT_FRONTEND_SIGNATURE_H
#define HLOC_COMPILER_IMPORT_FRONTEND_SIGNATURE_H

#include "compiler/options/Options.h"
#include "ir/base/Support.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace hloc {

/// The name that the file gives an argument; empty if there is none.
StringRef findInputName(func::FuncOp entry, BlockArgument argument);

/// Flattens tuples, drops tokens, checks the types, and turns what exporters
/// say of names and donation into the attributes of ir/Annotations.h.
LogicalResult describeSignature(func::FuncOp entry);

/// `attrs` are those of its argument or result, if it has any.
GraphTensor describeTensor(StringAttr name, Type type,
                           DictionaryAttr attrs = nullptr);

/// These need describeSignature(). They leave out variables and statuses.
std::vector<GraphTensor> getInputs(func::FuncOp entry);
std::vector<GraphTensor> getOutputs(func::FuncOp entry);
int64_t getInputPosition(func::FuncOp entry, unsigned input);
/// -1 if there is none.
int64_t getDonatedInput(func::FuncOp entry, unsigned output);

/// Applies --input-shape and --freeze.
LogicalResult bindInputs(func::FuncOp entry, const CompileOptions &options);

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_FRONTEND_SIGNATURE_H
