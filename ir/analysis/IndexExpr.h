// Integer expressions over variables of known range, kept in a normal form.
//
// An expression is a constant plus multiples of atoms, and an atom is a
// variable, a floor division or a modulo by a constant. Ranges let divisions
// dissolve. With row in [0, 9], step in [0, 3] and lane in [0, 7]:
//
//   i = 32 * row + 8 * step + lane
//   i / 32 = row          i % 16 = 8 * (step % 2) + lane
//   16 * (i / 16) + i % 16 = i
//
// So a chain of reshapes and transposes collapses to one offset, and "lane has
// coefficient 1" means that a vector load will do. Expressions are uniqued:
// equal forms are equal pointers.

#ifndef HLOC_IR_ANALYSIS_INDEXEXPR_H
#define HLOC_IR_ANALYSIS_INDEXEXPR_H

#include "ir/base/Support.h"

#include <deque>
#include <map>

namespace hloc {

/// Both ends are included.
struct Interval {
  int64_t min, max;

  bool isWithin(int64_t begin, int64_t end) const {
    return begin <= min && max < end;
  }
  bool isOutside(int64_t begin, int64_t end) const {
    return max < begin || end <= min;
  }
};

class IndexContext;
struct IndexAtom;

struct IndexTerm {
  const IndexAtom *atom;
  int64_t coefficient;
};

class IndexExpr {
public:
  struct Storage {
    IndexContext *context;
    int64_t offset;
    SmallVector<IndexTerm, 2> terms;
    Interval range;
    SmallVector<const IndexAtom *, 2> variables;
  };

  IndexExpr(const Storage *storage = nullptr) : storage(storage) {}

  IndexContext &getContext() const { return *storage->context; }
  int64_t getOffset() const { return storage->offset; }
  ArrayRef<IndexTerm> getTerms() const { return storage->terms; }
  Interval getRange() const { return storage->range; }
  bool isConstant() const { return storage->terms.empty(); }
  /// Those inside divisions too.
  ArrayRef<const IndexAtom *> getVariables() const {
    return storage->variables;
  }
  /// The atom of an expression that is nothing else, or null.
  const IndexAtom *getAtom() const;
  /// How much this changes when `variable` grows by one, if that is constant.
  std::optional<int64_t> getStride(const IndexAtom *variable) const;
  /// The largest number that divides every coefficient; 0 for a constant.
  int64_t getCommonFactor() const;

  IndexExpr operator+(IndexExpr other) const;
  IndexExpr operator-(IndexExpr other) const { return *this + other * -1; }
  IndexExpr operator+(int64_t constant) const;
  IndexExpr operator-(int64_t constant) const { return *this + -constant; }
  IndexExpr operator*(int64_t factor) const;
  /// These round toward negative infinity. The divisor is positive.
  IndexExpr floorDiv(int64_t divisor) const;
  IndexExpr mod(int64_t divisor) const;

  bool operator==(const IndexExpr &) const = default;
  explicit operator bool() const { return storage; }
  const void *getAsOpaquePointer() const { return storage; }

private:
  const Storage *storage;
};

struct IndexAtom {
  enum class Kind { Variable, FloorDiv, Mod };

  Kind kind;
  /// Counts up in order of creation, which makes term order reproducible.
  size_t id;
  Interval range;
  IndexExpr dividend;
  int64_t divisor = 0;
};

/// Owns expressions.
class IndexContext {
public:
  IndexExpr getConstant(int64_t value) { return getSum(value, {}); }
  /// A new variable; a constant if the range holds one value.
  IndexExpr createVariable(Interval range);
  IndexExpr getSum(int64_t offset, SmallVector<IndexTerm> terms);
  /// The id that the next atom will have.
  size_t getNumAtoms() const { return atoms.size(); }

private:
  friend class IndexExpr;
  IndexExpr getDivision(IndexAtom::Kind kind, IndexExpr dividend,
                        int64_t divisor);
  IndexExpr intern(int64_t offset, ArrayRef<IndexTerm> terms);

  std::deque<IndexAtom> atoms;
  std::map<std::tuple<IndexAtom::Kind, const void *, int64_t>, IndexExpr>
      divisions;
  std::map<SmallVector<int64_t, 7>, IndexExpr::Storage> sums;
};

} // namespace hloc

#endif // HLOC_IR_ANALYSIS_INDEXEXPR_H
