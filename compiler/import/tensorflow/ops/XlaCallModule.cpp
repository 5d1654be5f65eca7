#include "compiler/import/tensorflow/ops/XlaCallModule.h"
#include "compiler/import/frontend/Entries.h"
#include "compiler/import/frontend/FlattenSignature.h"
#include "compiler/import/passes/ImportPasses.h"
#include "compiler/import/shapes/RefineShapes.h"
#include "compiler/import/sharding/Sharding.h"
#include "compiler/import/vhlo/Reader.h"
#include "passes/probes/OpenSizes.h"

#include "mlir/IR/IRMapping.h"

namespace hloc::tf {

/// Where sizes vary, the module is refined with the graph's own values as its
/// arguments. The rest of import comes later, with the graph.
static Outputs moveIn(Call &n, ModuleOp module, ValueRange arguments) {
  PassManager passes(n.builder.getContext());
  passes.enableVerifier(false);
  passes.addPass(createRaiseCompositesPass());
  passes.addPass(createInlinePass());
  passes.addNestedPass<func::FuncOp>(createFlattenTuplesPass());
  HLOC_REQUIRE(succeeded(passes.run(module)), "the module cannot be compiled");
  func::FuncOp entry = getEntry(module);
  Block &body = entry.front();
  for (auto [parameter, argument] : llvm::zip(body.getArguments(), arguments))
    parameter.replaceAllUsesWith(argument);
  if (failed(refineBody(n.extents, entry))) {
    n.extents.forgetAll(entry);
    return n.fail("the module cannot be compiled");
  }
  entry.walk([&](Operation *op) {
    op->setLoc(CallSiteLoc::get(op->getLoc(), n.loc));
  });
  Block *block = n.builder.getInsertionBlock();
  block->getOperations().splice(block->end(), body.getOperations(),
                                body.begin(), std::prev(body.end()));
  n.skipPending();
  return Outputs(ValueRange(body.back().getOperands()));
}

/// The module goes through import by itself, for the shapes at hand, and what
/// is left of it is copied in.
Outputs importXlaCallModule(Call &n) {
  StringRef bytes = n.getString("module");
  HLOC_REQUIRE(isBytecode(bytes),
               "the module is not StableHLO bytecode; export "
               "it again with a current JAX");
  OwningOpRef<ModuleOp> module = readPortableArtifact(bytes, n.loc);
  func::FuncOp entry = module ? getEntry(*module) : nullptr;
  HLOC_REQUIRE(entry && !entry.isExternal(), "the module has no @main");
  flattenSignature(entry);
  HLOC_REQUIRE(
      succeeded(readSharding(entry)) &&
          succeeded(dropSharding(entry, "a TensorFlow graph runs on one")),
      "the module cannot be compiled");

  Block &body = entry.front();
  const std::vector<std::string> &platforms = n.node.get("platforms").strings;
  if (platforms.size() > 1) {
    HLOC_REQUIRE(body.getNumArguments() > 0 &&
                     isTensorOf(body.getArgument(0).getType(), "su"),
                 "the module takes no platform index");
    size_t chosen =
        (llvm::find(platforms, "CPU") - platforms.begin()) % platforms.size();
    OpBuilder builder(entry.getBody());
    body.getArgument(0).replaceAllUsesWith(
        HloBuilder(builder, n.loc)
            .splatLike(body.getArgument(0), double(chosen)));
    (void)entry.eraseArgument(0);
  }
  SmallVector<Value> arguments = n.values(0, n.inputs.size());
  HLOC_REQUIRE(body.getNumArguments() == arguments.size(),
               "the module takes {0} arguments, not {1}",
               body.getNumArguments(), arguments.size());
  for (auto [parameter, argument] : llvm::zip(body.getArguments(), arguments)) {
    HLOC_REQUIRE(getElementTypeOrSelf(parameter) == elementOf(argument) &&
                     succeeded(verifyCompatibleShape(parameter.getType(),
                                                     argument.getType())),
                 "the module takes {0}, not {1}", parameter.getType(),
                 argument.getType());
    Sizes sizes = n.sizesOf(argument);
    if (auto type = dyn_cast<RankedTensorType>(parameter.getType()))
      for (auto [size, wanted] : llvm::zip(sizes, type.getShape()))
        size = ShapedType::isStatic(wanted) ? wanted : size;
    argument = n.conform(argument, sizes);
  }
  if (hasOpenSizes(*module) ||
      llvm::any_of(arguments, [&](Value each) { return n.varies(each); }))
    return moveIn(n, *module, arguments);
  for (auto [parameter, argument] : llvm::zip(body.getArguments(), arguments))
    parameter.setType(argument.getType());
  entry.setType(n.builder.getFunctionType(body.getArgumentTypes(),
                                          entry.getResultTypes()));
  PassManager passes(n.builder.getContext());
  passes.enableVerifier(false);
  addImportPasses(passes);
  HLOC_REQUIRE(succeeded(passes.run(*module)), "the module cannot be compiled");

  HLOC_REQUIRE(
      !getSizesArgument(entry),
      "a size in the module depends on data, but has no set_dimension_size");

  IRMapping mapping;
  mapping.map(body.getArguments(), arguments);
  for (Operation &op : body.without_terminator())
    n.builder.clone(op, mapping)->walk([&](Operation *clone) {
      clone->setLoc(CallSiteLoc::get(clone->getLoc(), n.loc));
    });
  n.skipPending();
  Outputs outputs;
  for (Value result : body.back().getOperands())
    outputs.items.push_back(Item::of(mapping.lookup(result)));
  return outputs;
}

} // namespace hloc::tf
