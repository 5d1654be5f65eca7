// Inlines every call and composite into the entry function, and drops the other
// functions but for those that custom calls name. Each op's location records
// the calls that led to it.

#include "compiler/import/frontend/Entries.h"
#include "compiler/import/passes/ImportPasses.h"
#include "compiler/import/refusals/Limits.h"

#include "mlir/IR/IRMapping.h"

namespace hloc {
#define GEN_PASS_DEF_INLINEPASS
#include "compiler/ImportPasses.h.inc"

constexpr size_t kMaxCallDepth = 256;

static FlatSymbolRefAttr getCallee(Operation *op) {
  if (auto call = dyn_cast<func::CallOp>(op))
    return call.getCalleeAttr();
  auto composite = dyn_cast<CompositeOp>(op);
  return composite ? composite.getDecompositionAttr() : nullptr;
}

namespace {
class Inliner {
public:
  explicit Inliner(ModuleOp module) : symbols(module) {}

  /// The size of `function` once inlined. Fails on what cannot be inlined.
  FailureOr<int64_t> countOps(func::FuncOp function, Location call) {
    if (auto known = sizes.find(function); known != sizes.end())
      return known->second;
    if (!function.getBody().hasOneBlock() ||
        !isa<func::ReturnOp, ReturnOp>(function.front().back()))
      return emitError(call)
             << "function @" << function.getName()
             << " needs a body of one block that ends in return";
    if (!active.insert(function).second)
      return emitError(call) << "function @" << function.getName()
                             << " is recursive; write it as a loop";
    if (active.size() > kMaxCallDepth)
      return emitError(call)
             << "function @" << function.getName() << " is called more than "
             << kMaxCallDepth << " deep";

    int64_t count = 0;
    WalkResult walk = function.walk([&](Operation *op) {
      FlatSymbolRefAttr callee = getCallee(op);
      FailureOr<int64_t> size =
          callee ? countOps(lookUp(callee), op->getLoc()) : 1;
      if (failed(size))
        return WalkResult::interrupt();
      count += *size;
      if (count <= kMaxGraphOps)
        return WalkResult::advance();
      emitError(op->getLoc()) << "the graph has more than " << kMaxGraphOps
                              << " ops once its calls are inlined";
      return WalkResult::interrupt();
    });
    if (walk.wasInterrupted())
      return failure();
    active.erase(function);
    return sizes[function] = count;
  }

  void inlineAll(func::FuncOp entry) {
    SmallVector<Operation *> calls;
    auto collect = [&](Operation *op) {
      if (getCallee(op))
        calls.push_back(op);
    };
    entry.walk(collect);
    while (!calls.empty()) {
      Operation *call = calls.pop_back_val();
      Block &body = lookUp(getCallee(call)).front();
      IRMapping mapping;
      mapping.map(body.getArguments(), call->getOperands());
      OpBuilder builder(call);
      for (Operation &op : body.without_terminator())
        builder.clone(op, mapping)->walk([&](Operation *clone) {
          clone->setLoc(CallSiteLoc::get(clone->getLoc(), call->getLoc()));
          collect(clone);
        });
      for (auto [result, value] :
           llvm::zip(call->getResults(), body.back().getOperands()))
        result.replaceAllUsesWith(mapping.lookup(value));
      call->erase();
    }
  }

  /// Those that the custom calls in `function` name.
  SmallVector<func::FuncOp> getComputations(func::FuncOp function) {
    SmallVector<func::FuncOp> computations;
    function.walk([&](CustomCallOp call) {
      if (ArrayAttr names = call.getCalledComputationsAttr())
        for (Attribute name : names)
          if (auto symbol = dyn_cast<FlatSymbolRefAttr>(name))
            if (func::FuncOp computation = lookUp(symbol))
              computations.push_back(computation);
    });
    return computations;
  }

private:
  func::FuncOp lookUp(FlatSymbolRefAttr name) {
    return symbols.lookup<func::FuncOp>(name.getAttr());
  }

  SymbolTable symbols;
  DenseMap<Operation *, int64_t> sizes;
  DenseSet<Operation *> active;
};

struct Inline : impl::InlinePassBase<Inline> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    func::FuncOp entry = getEntry(module);
    if (!entry) {
      emitError(module.getLoc()) << "there is no entry function";
      return signalPassFailure();
    }
    Inliner inliner(module);
    SetVector<Operation *> kept;
    kept.insert(entry);
    for (size_t i = 0; i < kept.size(); ++i) {
      auto function = cast<func::FuncOp>(kept[i]);
      if (failed(inliner.countOps(function, function.getLoc())))
        return signalPassFailure();
      inliner.inlineAll(function);
      function.setVisibility(function == entry
                                 ? SymbolTable::Visibility::Public
                                 : SymbolTable::Visibility::Private);
      kept.insert_range(inliner.getComputations(function));
    }
    for (Operation &op : llvm::make_early_inc_range(*module.getBody()))
      if (!kept.contains(&op))
        op.erase();
  }
};
} // namespace
} // namespace hloc
