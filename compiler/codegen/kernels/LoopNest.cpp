#include "compiler/codegen/kernels/LoopNest.h"
#include "ir/target/Thresholds.h"

#include "llvm/IR/Module.h"

namespace hloc {

LoopNest::LoopNest(llvm::Function *function)
    : b(function->getContext()), function(function),
      root(&scopes.emplace_back()), current(root),
      prefers32Bits(function->getParent()->getTargetTriple().isNVPTX()) {
  b.SetInsertPoint(createBlock());
}

LoopNest::Visit::Visit(LoopNest &nest, Scope *scope)
    : nest(nest), previous(nest.current) {
  while (scope->branch)
    scope = scope->branch;
  nest.enter(scope);
}

void LoopNest::enter(Scope *scope) {
  current->block = b.GetInsertBlock();
  current = scope;
  b.SetInsertPoint(scope->block);
}

llvm::BasicBlock *LoopNest::createBlock() {
  return llvm::BasicBlock::Create(b.getContext(), "", function);
}

Scope *LoopNest::openScope() {
  scopes.push_back({current->depth + 1, createBlock()});
  return &scopes.back();
}

Scope *LoopNest::getScopeOf(ArrayRef<IndexExpr> index) {
  Scope *scope = getRoot();
  for (IndexExpr position : index)
    for (const IndexAtom *variable : position.getVariables())
      scope = getInner(scope, variables.at(variable).scope);
  return scope;
}

IndexExpr LoopNest::bind(llvm::Value *value, Interval range,
                         ArrayRef<IndexExpr> lanesOf) {
  if (auto *constant = dyn_cast<llvm::ConstantInt>(value);
      constant && hloc::getWidth(value) == 1)
    return getConstant(constant->getSExtValue());
  IndexExpr variable = indices.createVariable(range);
  if (!variable.isConstant())
    variables[variable.getAtom()] = {
        value, current,
        hloc::getWidth(value) > 1 ? getLanes(lanesOf) : nullptr};
  return variable;
}

IndexExpr LoopNest::createLanes(int64_t width) {
  IndexExpr lanes = indices.createVariable({0, width - 1});
  if (width > 1)
    variables[lanes.getAtom()] = {
        b.CreateStepVector(getLanesType(b.getInt32Ty(), width)), current,
        lanes.getAtom()};
  return lanes;
}

const IndexAtom *LoopNest::getLanes(ArrayRef<IndexExpr> index) const {
  for (IndexExpr position : index)
    for (const IndexAtom *variable : position.getVariables())
      if (const IndexAtom *lanes = variables.at(variable).lanes)
        return lanes;
  return nullptr;
}

unsigned LoopNest::getWidth(ArrayRef<IndexExpr> index) const {
  const IndexAtom *lanes = getLanes(index);
  return lanes ? lanes->range.max + 1 : 1;
}

std::optional<int64_t> LoopNest::getLaneStride(IndexExpr expr) const {
  const IndexAtom *lanes = getLanes(expr);
  for (const IndexAtom *variable : expr.getVariables())
    if (variable != lanes && variables.at(variable).lanes)
      return std::nullopt;
  return lanes ? expr.getStride(lanes) : 0;
}

IndexExpr LoopNest::getFirstLane(IndexExpr expr) {
  const IndexAtom *lanes = getLanes(expr);
  return indices.getSum(
      expr.getOffset(),
      llvm::filter_to_vector<3>(
          expr.getTerms(), [&](IndexTerm term) { return term.atom != lanes; }));
}

static bool fitsInt32(Interval range) {
  return range.isWithin(INT32_MIN, INT32_MAX);
}

llvm::Value *LoopNest::emitAtom(const IndexAtom *atom) {
  if (atom->kind == IndexAtom::Kind::Variable)
    return variables.at(atom).value;
  if (Emitted known = divisions.lookup(atom);
      known.value && known.scope->isOpen)
    return known.value;
  Lanes dividend = emit(atom->dividend);
  Visit visit(*this, getScopeOf(atom->dividend));
  // Dividends are never negative, and 32-bit division is much the cheaper.
  if (fitsInt32(atom->dividend.getRange()))
    dividend = dividend.resize(32, true);
  llvm::Value *result = b.CreateBinOp(atom->kind == IndexAtom::Kind::Mod
                                          ? llvm::Instruction::URem
                                          : llvm::Instruction::UDiv,
                                      dividend, dividend.like(atom->divisor));
  if (hloc::getWidth(result) == 1)
    result = b.CreateZExt(result, b.getInt64Ty());
  divisions[atom] = {result, current};
  return result;
}

Lanes LoopNest::emit(IndexExpr expr) {
  if (expr.isConstant())
    return {b, b.getInt64(expr.getOffset())};
  if (Emitted known = sums.lookup(expr.getAsOpaquePointer());
      known.value && known.scope->isOpen)
    return {b, known.value};

  // The innermost term is added last, so that the rest is hoisted, and the
  // constant after that, where an address can absorb it.
  auto asExpr = [&](IndexTerm term) { return indices.getSum(0, {term}); };
  IndexTerm last = *llvm::max_element(expr.getTerms(), [&](auto x, auto y) {
    auto getRank = [&](IndexTerm term) {
      return std::pair(getWidth(asExpr(term)), getScopeOf(asExpr(term))->depth);
    };
    return getRank(x) < getRank(y);
  });
  bool hasOffset = expr.getOffset() != 0;
  SmallVector<IndexTerm> others =
      llvm::filter_to_vector<3>(expr.getTerms(), [&](IndexTerm term) {
        return hasOffset || term.atom != last.atom;
      });
  Lanes rest = emit(indices.getSum(0, others));
  Lanes addend(b,
               hasOffset ? b.getInt64(expr.getOffset()) : emitAtom(last.atom));

  Visit visit(*this, getScopeOf(expr));
  unsigned width = getWidth(expr);
  // A part may wrap in 32 bits where the whole does not.
  bool isNarrow = width > 1 || (prefers32Bits && !hasOffset);
  unsigned bits = isNarrow && fitsInt32(expr.getRange()) ? 32 : 64;
  auto widen = [&](Lanes part) {
    return part.wrap(splatTo(b, part.resize(bits, true), width));
  };
  Lanes sum = widen(addend);
  if (!hasOffset && last.coefficient != 1)
    sum = sum * last.coefficient;
  if (!others.empty())
    sum = widen(rest) + sum;
  if (width == 1)
    sum = sum.resize(64, true);
  sums[expr.getAsOpaquePointer()] = {sum, current};
  return sum;
}

Lanes LoopNest::isWithin(IndexExpr expr, int64_t begin, int64_t end) {
  Interval range = expr.getRange();
  if (range.isWithin(begin, end) || range.isOutside(begin, end))
    return {b, b.getInt1(range.isWithin(begin, end))};
  Lanes value = emit(expr);
  if (range.min >= begin)
    return value < end;
  if (range.max < end)
    return value >= begin;
  return (value - begin).isBelowUnsigned(end - begin);
}

Elements LoopNest::createPhis(ArrayRef<Element> like) {
  return llvm::map_to_vector<2>(like, [&](Element element) {
    return element.map([&](llvm::Value *part) -> llvm::Value * {
      return b.CreatePHI(part->getType(), 2);
    });
  });
}

/// Scalars among `values` are spread, in the builder's block, to fit the phis.
static void addIncoming(LlvmBuilder &b, ArrayRef<Element> phis,
                        ArrayRef<Element> values) {
  for (auto [phi, given] : llvm::zip_equal(phis, values)) {
    Element value = splatTo(b, given, getWidth(phi.value));
    cast<llvm::PHINode>(phi.value)->addIncoming(value.value,
                                                b.GetInsertBlock());
    if (phi.imag)
      cast<llvm::PHINode>(phi.imag)->addIncoming(value.imag,
                                                 b.GetInsertBlock());
  }
}

Elements LoopNest::loopWhile(Elements carried,
                             function_ref<llvm::Value *(Elements)> condition,
                             function_ref<Elements(Elements)> body) {
  Scope *inner = openScope();
  llvm::BasicBlock *header = inner->block, *exit = createBlock();
  Elements phis;
  {
    Visit visit(*this, inner);
    phis = createPhis(carried);
    llvm::Value *continues = condition(phis);
    llvm::BasicBlock *start = createBlock();
    b.CreateCondBr(continues, start, exit);
    b.SetInsertPoint(start);
    addIncoming(b, phis, body(phis));
    b.CreateBr(header);
  }
  inner->isOpen = false;
  addIncoming(b, phis, carried);
  b.CreateBr(header);
  b.SetInsertPoint(exit);
  return phis;
}

Elements LoopNest::loop(IndexExpr begin, IndexExpr end, int64_t step,
                        Elements carried, LoopBody body) {
  Interval range = {begin.getRange().min, end.getRange().max - 1};
  if (range.min > range.max)
    return carried;
  int64_t highest = std::max(begin.getRange().max, range.max + step);
  unsigned bits = prefers32Bits && fitsInt32({range.min, highest}) &&
                          fitsInt32(end.getRange())
                      ? 32
                      : 64;
  Lanes limit = emit(end).resize(bits, true);
  carried.push_back(emit(begin).resize(bits, true));
  Elements results = loopWhile(
      carried,
      [&](Elements values) { return Lanes(b, values.back().value) < limit; },
      [&](Elements values) {
        Lanes counter(b, values.pop_back_val().value);
        Elements next = body(bind(counter.resize(64, true), range), values);
        next.push_back(b.CreateNSWAdd(counter, counter.like(step)));
        return next;
      });
  results.pop_back();
  return results;
}

Elements LoopNest::repeat(IndexExpr begin, IndexExpr end, Elements carried,
                          LoopBody body) {
  IndexExpr count = end - begin;
  if (!count.isConstant() || count.getOffset() > kMaxUnrolled)
    return loop(begin, end, 1, carried, body);
  for (int64_t i = 0; i < count.getOffset(); ++i)
    carried = body(begin + i, carried);
  return carried;
}

static auto carryNothing(function_ref<void(IndexExpr)> body) {
  return [body](IndexExpr counter, const Elements &) {
    body(counter);
    return Elements();
  };
}

void LoopNest::loop(IndexExpr begin, IndexExpr end,
                    function_ref<void(IndexExpr)> body) {
  loop(begin, end, 1, {}, carryNothing(body));
}

void LoopNest::repeat(IndexExpr begin, IndexExpr end,
                      function_ref<void(IndexExpr)> body) {
  repeat(begin, end, {}, carryNothing(body));
}

Elements LoopNest::forEachVector(int64_t size, int64_t width, Elements carried,
                                 LoopBody body) {
  int64_t whole = size / width, rest = size % width;
  auto doWhole = [&](IndexExpr step, Elements values) {
    return body(step * width + createLanes(width), std::move(values));
  };
  carried = whole == 1
                ? doWhole(getConstant(0), carried)
                : loop(getConstant(0), getConstant(whole), 1, carried, doWhole);
  return rest == 0 ? carried : body(createLanes(rest) + whole * width, carried);
}

Elements LoopNest::branch(llvm::Value *condition, Elements otherwise,
                          function_ref<Elements()> body) {
  if (auto *known = dyn_cast<llvm::ConstantInt>(condition))
    return known->isOne() ? body() : otherwise;
  Scope *outer = current, *inner = openScope();
  llvm::BasicBlock *start = inner->block, *done = createBlock();
  Elements phis;
  {
    LlvmBuilder::InsertPointGuard guard(b);
    b.SetInsertPoint(done);
    phis = createPhis(otherwise);
  }
  {
    Visit visit(*this, inner);
    outer->branch = inner;
    addIncoming(b, phis, body());
    b.CreateBr(done);
    outer->branch = nullptr;
  }
  inner->isOpen = false;
  addIncoming(b, phis, otherwise);
  b.CreateCondBr(condition, start, done);
  b.SetInsertPoint(done);
  return phis;
}

void LoopNest::branch(llvm::Value *condition, function_ref<void()> body) {
  branch(condition, {}, [&] {
    body();
    return Elements();
  });
}

void LoopNest::once(llvm::Value *condition, function_ref<void()> body) {
  loopWhile(
      {condition}, [](Elements pending) { return pending[0].value; },
      [&](const Elements &) {
        body();
        return Elements{b.getFalse()};
      });
}

llvm::Value *LoopNest::allocate(int64_t bytes, int64_t alignment) {
  llvm::BasicBlock &entry = function->getEntryBlock();
  LlvmBuilder top(&entry, entry.begin());
  llvm::AllocaInst *memory =
      top.CreateAlloca(llvm::ArrayType::get(b.getInt8Ty(), bytes));
  memory->setAlignment(llvm::Align(alignment));
  return memory;
}

void LoopNest::finish() { b.CreateRetVoid(); }

} // namespace hloc
