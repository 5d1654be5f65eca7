// The loops and branches of one kernel, and the values of its indices.
//
// Every enclosing scope stays open for writing while an inner one is being
// built: its last block is joined to the inner scope only when that closes. So
// each value can be emitted straight into the outermost scope that has what it
// needs. That is all that hoisting takes, and it is why a softmax needs no
// special kernel: the row's maximum does not depend on the column, so its loop
// lands before the loop over columns.
//
// Nothing in a kernel traps and every load is kept in bounds, so hoisting is
// always safe.

#ifndef HLOC_COMPILER_CODEGEN_KERNELS_LOOPNEST_H
#define HLOC_COMPILER_CODEGEN_KERNELS_LOOPNEST_H

#include "compiler/codegen/scalar/Element.h"
#include "ir/analysis/Indexing.h"
#include "ir/sizes/SizeTable.h"

namespace hloc {

struct Scope {
  int depth = 0;
  llvm::BasicBlock *block = nullptr;
  /// While a branch of this scope is open, it receives what would come here.
  Scope *branch = nullptr;
  bool isOpen = true;
};

inline Scope *getInner(Scope *a, Scope *b) {
  return a->depth > b->depth ? a : b;
}

class LoopNest {
public:
  /// Takes the counter and the carried elements, and gives their next values.
  using LoopBody = function_ref<Elements(IndexExpr, Elements)>;

  explicit LoopNest(llvm::Function *function);

  /// Directs the builder to a scope for as long as it lives.
  class Visit {
  public:
    Visit(LoopNest &nest, Scope *scope);
    Visit(const Visit &) = delete;
    ~Visit() { nest.enter(previous); }

  private:
    LoopNest &nest;
    Scope *previous;
  };

  /// While it lives, nothing is hoisted out of the current scope. That lets
  /// code load what earlier code has stored.
  class Fence {
  public:
    explicit Fence(LoopNest &nest)
        : nest(nest), previous(std::exchange(nest.root, nest.current)) {}
    Fence(const Fence &) = delete;
    ~Fence() { nest.root = previous; }

  private:
    LoopNest &nest;
    Scope *previous;
  };

  Scope *getRoot() { return root; }
  /// The one that the builder writes to.
  Scope *getScope() const { return current; }
  /// The outermost in which the index has a value.
  Scope *getScopeOf(ArrayRef<IndexExpr> index);

  IndexExpr getConstant(int64_t value) { return indices.getConstant(value); }
  /// A variable for an i64 of the current scope, or for a vector of them that
  /// goes with the lanes of `lanesOf`.
  IndexExpr bind(llvm::Value *value, Interval range,
                 ArrayRef<IndexExpr> lanesOf = {});
  /// A variable that is 0, 1, ... width - 1 across the lanes of a vector. An
  /// index holds at most one.
  IndexExpr createLanes(int64_t width);
  /// The lane variable that the index varies with, or null.
  const IndexAtom *getLanes(ArrayRef<IndexExpr> index) const;
  unsigned getWidth(ArrayRef<IndexExpr> index) const;
  /// The difference between neighbouring lanes, if it is constant.
  std::optional<int64_t> getLaneStride(IndexExpr expr) const;
  /// The value in lane 0 of an expression with a lane stride.
  IndexExpr getFirstLane(IndexExpr expr);

  /// An i64, or across lanes a vector of i32 or i64.
  Lanes emit(IndexExpr expr);
  /// begin <= expr < end, as a constant where the range decides it.
  Lanes isWithin(IndexExpr expr, int64_t begin, int64_t end);

  /// A scalar that is never negative, but size - 1 if it would be more.
  IndexExpr keepBelow(IndexExpr expr, int64_t size);

  /// What a run has in a row of `sizeTable`.
  Size getSize(SizeRow row);
  /// Of such sizes. It is computed in the outermost scope.
  IndexExpr emit(const Size &size);
  /// Neither is negative. A divisor of 0 counts as 1.
  IndexExpr divide(IndexExpr dividend, const Size &divisor);
  /// Where piece `part` begins, of `parts` even pieces of `count`.
  IndexExpr getShare(IndexExpr part, const Size &count, const Size &parts);
  IndexExpr getLesser(IndexExpr a, IndexExpr c);
  /// Of an expression that is not negative.
  Lanes isBelow(IndexExpr expr, const Size &end);

  /// These emit into the current scope. The counter runs up from `begin` while
  /// it is below `end`.
  Elements loop(IndexExpr begin, IndexExpr end, int64_t step, Elements carried,
                LoopBody body);
  void loop(IndexExpr begin, IndexExpr end, function_ref<void(IndexExpr)> body);
  /// The same with a step of 1, but written out if it is short.
  Elements repeat(IndexExpr begin, IndexExpr end, Elements carried,
                  LoopBody body);
  void repeat(IndexExpr begin, IndexExpr end,
              function_ref<void(IndexExpr)> body);
  /// Runs `body` for as long as `condition` of the carried elements holds.
  Elements loopWhile(Elements carried,
                     function_ref<llvm::Value *(Elements)> condition,
                     function_ref<Elements(Elements)> body);
  /// Covers [0, size) with vectors of `width`, and then one narrower vector.
  Elements forEachVector(int64_t size, int64_t width, Elements carried,
                         LoopBody body);
  /// The same, but only the vectors that begin below `end`.
  Elements forEachVector(int64_t size, const Size &end, int64_t width,
                         Elements carried, LoopBody body);
  /// What `body` gives if `condition` holds, else `otherwise`.
  Elements branch(llvm::Value *condition, Elements otherwise,
                  function_ref<Elements()> body);
  void branch(llvm::Value *condition, function_ref<void()> body);
  /// The same, but as from a loop, what can be is hoisted out.
  void once(llvm::Value *condition, function_ref<void()> body);

  /// Stack memory that lasts for the whole kernel.
  llvm::Value *allocate(int64_t bytes, int64_t alignment);
  /// Ends the kernel.
  void finish();

  LlvmBuilder b;
  IndexContext indices;
  /// The address of the run's sizes, in a kernel that has limits.
  llvm::Value *sizeTable = nullptr;

private:
  struct Variable {
    llvm::Value *value;
    Scope *scope;
    const IndexAtom *lanes;
  };
  struct Emitted {
    llvm::Value *value;
    Scope *scope;
  };

  void enter(Scope *scope);
  Scope *openScope();
  llvm::BasicBlock *createBlock();
  llvm::Value *emitAtom(const IndexAtom *atom);
  Elements createPhis(ArrayRef<Element> like);

  llvm::Function *function;
  std::deque<Scope> scopes;
  Scope *root, *current;
  /// A GPU takes two instructions for each one on 64 bits.
  bool prefers32Bits;
  DenseMap<const IndexAtom *, Variable> variables;
  DenseMap<const IndexAtom *, Emitted> divisions;
  DenseMap<const void *, Emitted> sums;
  SizeContext sizes;
  std::map<SizeRow, Size> rows;
};

/// Of sizes from LoopNest::getSize, given the address of the table.
Lanes emitSize(LlvmBuilder &b, llvm::Value *table, const Size &size);

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_KERNELS_LOOPNEST_H
