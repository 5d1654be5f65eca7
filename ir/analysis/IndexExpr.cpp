#include "ir/analysis/IndexExpr.h"

#include <numeric>

namespace hloc {

using Kind = IndexAtom::Kind;
using llvm::divideFloorSigned;

const IndexAtom *IndexExpr::getAtom() const {
  bool isAtom = getOffset() == 0 && getTerms().size() == 1 &&
                getTerms()[0].coefficient == 1;
  return isAtom ? getTerms()[0].atom : nullptr;
}

std::optional<int64_t> IndexExpr::getStride(const IndexAtom *variable) const {
  int64_t stride = 0;
  for (auto [atom, coefficient] : getTerms()) {
    if (atom == variable)
      stride = coefficient;
    else if (atom->dividend &&
             llvm::is_contained(atom->dividend.getVariables(), variable))
      return std::nullopt;
  }
  return stride;
}

int64_t IndexExpr::getCommonFactor() const {
  int64_t factor = 0;
  for (IndexTerm term : getTerms())
    factor = std::gcd(factor, term.coefficient);
  return factor;
}

IndexExpr IndexExpr::operator+(IndexExpr other) const {
  SmallVector<IndexTerm> terms(getTerms());
  llvm::append_range(terms, other.getTerms());
  return getContext().getSum(getOffset() + other.getOffset(), terms);
}

IndexExpr IndexExpr::operator+(int64_t constant) const {
  return getContext().intern(getOffset() + constant, getTerms());
}

IndexExpr IndexExpr::operator*(int64_t factor) const {
  if (factor == 0)
    return getContext().getConstant(0);
  SmallVector<IndexTerm> terms(getTerms());
  for (IndexTerm &term : terms)
    term.coefficient *= factor;
  return getContext().intern(getOffset() * factor, terms);
}

namespace {
/// expr = unit * high + low
struct Digits {
  IndexExpr high, low;
  /// Whether low is in [0, unit), so that these are the quotient and the
  /// remainder.
  bool isExact;
};
} // namespace

static Digits split(IndexExpr expr, int64_t unit) {
  SmallVector<IndexTerm> high, low;
  for (auto [atom, coefficient] : expr.getTerms()) {
    if (coefficient % unit == 0)
      high.push_back({atom, coefficient / unit});
    else
      low.push_back({atom, coefficient});
  }
  IndexContext &context = expr.getContext();
  IndexExpr rest = context.getSum(expr.getOffset(), low);
  int64_t carry = divideFloorSigned(rest.getRange().min, unit);
  rest = rest - carry * unit;
  return {context.getSum(carry, high), rest, rest.getRange().max < unit};
}

/// The largest proper factor of `divisor` at which `expr` splits exactly, or 1.
static int64_t findExactUnit(IndexExpr expr, int64_t divisor) {
  int64_t best = 1;
  for (IndexTerm term : expr.getTerms()) {
    int64_t unit = std::gcd(divisor, term.coefficient);
    if (unit > best && unit < divisor && split(expr, unit).isExact)
      best = unit;
  }
  return best;
}

IndexExpr IndexExpr::floorDiv(int64_t divisor) const {
  auto [high, low, isExact] = split(*this, divisor);
  if (isExact)
    return high;
  if (int64_t unit = findExactUnit(low, divisor); unit > 1)
    return high + split(low, unit).high.floorDiv(divisor / unit);
  if (const IndexAtom *atom = low.getAtom()) {
    if (atom->kind == Kind::FloorDiv)
      return high + atom->dividend.floorDiv(atom->divisor * divisor);
    if (atom->kind == Kind::Mod && atom->divisor % divisor == 0)
      return high +
             atom->dividend.floorDiv(divisor).mod(atom->divisor / divisor);
  }
  return high + getContext().getDivision(Kind::FloorDiv, low, divisor);
}

IndexExpr IndexExpr::mod(int64_t divisor) const {
  auto [high, low, isExact] = split(*this, divisor);
  if (isExact)
    return low;
  if (int64_t unit = findExactUnit(low, divisor); unit > 1) {
    Digits digits = split(low, unit);
    // Not operator+, which would put the modulo back together.
    IndexExpr upper = digits.high.mod(divisor / unit) * unit;
    SmallVector<IndexTerm> terms(upper.getTerms());
    llvm::append_range(terms, digits.low.getTerms());
    return getContext().intern(upper.getOffset() + digits.low.getOffset(),
                               terms);
  }
  const IndexAtom *atom = low.getAtom();
  if (atom && atom->kind == Kind::Mod && atom->divisor % divisor == 0)
    return atom->dividend.mod(divisor);
  return getContext().getDivision(Kind::Mod, low, divisor);
}

IndexExpr IndexContext::createVariable(Interval range) {
  if (range.min == range.max)
    return getConstant(range.min);
  atoms.push_back({Kind::Variable, atoms.size(), range});
  return intern(0, IndexTerm{&atoms.back(), 1});
}

IndexExpr IndexContext::getDivision(Kind kind, IndexExpr dividend,
                                    int64_t divisor) {
  IndexExpr &expr = divisions[{kind, dividend.getAsOpaquePointer(), divisor}];
  if (expr)
    return expr;
  // split() leaves no dividend negative, which code generation relies on.
  Interval range = {0, divisor - 1};
  if (kind == Kind::FloorDiv)
    range = {dividend.getRange().min / divisor,
             dividend.getRange().max / divisor};
  atoms.push_back({kind, atoms.size(), range, dividend, divisor});
  return expr = intern(0, IndexTerm{&atoms.back(), 1});
}

/// Sorts the terms, and merges those of one atom.
static SmallVector<IndexTerm> collect(ArrayRef<IndexTerm> terms) {
  SmallVector<IndexTerm> sorted(terms), merged;
  llvm::sort(sorted,
             [](IndexTerm a, IndexTerm b) { return a.atom->id < b.atom->id; });
  for (IndexTerm term : sorted) {
    if (!merged.empty() && merged.back().atom == term.atom)
      merged.back().coefficient += term.coefficient;
    else
      merged.push_back(term);
  }
  llvm::erase_if(merged, [](IndexTerm term) { return term.coefficient == 0; });
  return merged;
}

static bool containsTimes(ArrayRef<IndexTerm> terms, IndexExpr part,
                          int64_t factor) {
  return !part.isConstant() &&
         llvm::all_of(part.getTerms(), [&](IndexTerm wanted) {
           return llvm::any_of(terms, [&](IndexTerm term) {
             return term.atom == wanted.atom &&
                    term.coefficient == wanted.coefficient * factor;
           });
         });
}

IndexExpr IndexContext::getSum(int64_t offset, SmallVector<IndexTerm> terms) {
  terms = collect(terms);
  auto add = [&](IndexExpr expr, int64_t factor) {
    offset += expr.getOffset() * factor;
    for (auto [atom, coefficient] : expr.getTerms())
      terms.push_back({atom, coefficient * factor});
  };

  // Puts neighbouring digits back together:
  //   c * (x / c) + x % c = x        c * (x / c % b) + x % c = x % (b * c)
  auto joinDigits = [&](IndexTerm digit) {
    IndexExpr x = digit.atom->dividend;
    int64_t c = digit.atom->divisor, weight = digit.coefficient;
    auto replace = [&](IndexExpr upper, IndexExpr joined) {
      add(upper, -c * weight);
      terms.push_back({digit.atom, -weight});
      add(joined, weight);
      terms = collect(terms);
      return true;
    };
    IndexExpr quotient = x.floorDiv(c);
    if (containsTimes(terms, quotient, c * weight))
      return replace(quotient, x);
    for (IndexTerm next : terms) {
      if (next.atom->kind != Kind::Mod || next.coefficient != c * weight)
        continue;
      int64_t b = next.atom->divisor;
      IndexExpr upper = quotient.mod(b);
      if (upper.getAtom() == next.atom && x.mod(b * c).getAtom())
        return replace(upper, x.mod(b * c));
    }
    return false;
  };
  for (size_t i = 0; terms.size() > 1 && i < terms.size();)
    i = terms[i].atom->kind == Kind::Mod && joinDigits(terms[i]) ? 0 : i + 1;
  return intern(offset, terms);
}

IndexExpr IndexContext::intern(int64_t offset, ArrayRef<IndexTerm> unsorted) {
  SmallVector<IndexTerm> terms = collect(unsorted);
  SmallVector<int64_t, 7> key = {offset};
  for (IndexTerm term : terms)
    key.append({int64_t(term.atom->id), term.coefficient});
  auto [entry, isNew] = sums.try_emplace(key);
  IndexExpr::Storage &storage = entry->second;
  if (!isNew)
    return &storage;

  storage = {this, offset, {terms.begin(), terms.end()}, {offset, offset}, {}};
  for (auto [atom, coefficient] : terms) {
    int64_t a = atom->range.min * coefficient,
            b = atom->range.max * coefficient;
    storage.range.min += std::min(a, b);
    storage.range.max += std::max(a, b);
    for (const IndexAtom *variable :
         atom->dividend ? atom->dividend.getVariables() : ArrayRef(atom))
      if (!llvm::is_contained(storage.variables, variable))
        storage.variables.push_back(variable);
  }
  return &storage;
}

} // namespace hloc
