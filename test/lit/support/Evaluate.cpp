// hloc-eval IMPORTED.mlir [--probes] < INPUTS > OUTPUTS
//
// Runs the reference evaluator on what `hloc compile --emit hlo` printed. The
// inputs and the outputs are the tensors' bytes, one after another. --probes
// writes each value that a probe sees instead, after its number as an i64.

#include "ir/base/ElementTypes.h"
#include "ir/evaluator/Evaluator.h"
#include "ir/stablehlo/Constants.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace hloc;

static int fail(StringRef message) {
  llvm::errs() << "hloc-eval: " << message << "\n";
  return 1;
}

static void writeTensor(DenseElementsAttr tensor) {
  std::vector<char> storage;
  ArrayRef<char> bytes = *getBytes(tensor, storage);
  llvm::outs().write(bytes.data(), bytes.size());
}

int main(int argc, char **argv) {
  bool wantsProbes = argc == 3 && StringRef(argv[2]) == "--probes";
  if (argc != 2 && !wantsProbes)
    return fail("usage: hloc-eval IMPORTED.mlir [--probes] < INPUTS > OUTPUTS");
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

  auto writeProbed = [](int64_t probe, DenseElementsAttr value) {
    llvm::outs().write(reinterpret_cast<const char *>(&probe), sizeof(probe));
    writeTensor(value);
  };
  auto results = evaluate(function.getBody(), arguments,
                          wantsProbes ? writeProbed : ProbeListener());
  if (failed(results))
    return fail("the program has an op that the evaluator lacks");
  if (!wantsProbes)
    llvm::for_each(*results, writeTensor);
  return 0;
}
