// hloc-eval IMPORTED.mlir < INPUTS > OUTPUTS
//
// Runs the reference evaluator on what `hloc compile --emit hlo` printed. The
// inputs and the outputs are the tensors' bytes, one after another.

#include "ir/Constants.h"
#include "ir/ElementTypes.h"
#include "ir/Evaluator.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace hloc;

static int fail(StringRef message) {
  llvm::errs() << "hloc-eval: " << message << "\n";
  return 1;
}

int main(int argc, char **argv) {
  if (argc != 2)
    return fail("usage: hloc-eval IMPORTED.mlir < INPUTS > OUTPUTS");
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<func::FuncDialect, HlocDialect>();
  context.allowUnregisteredDialects();
  auto module = parseSourceFile<ModuleOp>(argv[1], &context);
  auto input = llvm::MemoryBuffer::getSTDIN();
  if (!module || !input || module->getOps<func::FuncOp>().empty())
    return fail("cannot read the program or its inputs");

  func::FuncOp function = *module->getOps<func::FuncOp>().begin();
  StringRef rest = (*input)->getBuffer();
  SmallVector<DenseElementsAttr> arguments;
  for (Value argument : function.getArguments()) {
    size_t size = getTensorBytes(argument);
    if (rest.size() < size)
      return fail("the inputs are too short");
    arguments.push_back(createUniqued(typeOf(argument), {rest.begin(), size}));
    rest = rest.drop_front(size);
  }

  auto results = evaluate(function.getBody(), arguments);
  if (failed(results))
    return fail("the program has an op that the evaluator lacks");
  for (DenseElementsAttr result : *results) {
    std::vector<char> storage;
    ArrayRef<char> bytes = *getBytes(result, storage);
    llvm::outs().write(bytes.data(), bytes.size());
  }
  return 0;
}
