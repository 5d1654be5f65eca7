// Most comparators are `key(a) < key(b)`, or several of those in turn. Such a
// key can be computed for each element alone, as an integer.

#ifndef HLOC_PASSES_EXPAND_SORTKEYS_H
#define HLOC_PASSES_EXPAND_SORTKEYS_H

#include "passes/common/Rewriting.h"

namespace hloc {

class SortKey {
public:
  /// The most significant first; none if the comparator has another form.
  static SmallVector<SortKey, 2> find(Region &comparator);

  /// The bits that tell its values apart.
  int64_t countBits() const;
  /// Whether it has more than 32 before it is cut down to those.
  bool isWide() const;
  /// An i32, or if it is wide an i64, that ascends as the sort does. `inputs`
  /// are those of the sort, in any one shape; one that is not compared may be
  /// null.
  Value computeSigned(HloBuilder &b, ArrayRef<Value> inputs) const;
  /// The same as an unsigned integer of countBits().
  Value computeUnsigned(HloBuilder &b, ArrayRef<Value> inputs) const;

private:
  explicit SortKey(CompareOp test) : test(test) {}

  mutable CompareOp test;
};

inline bool isCompared(Region &comparator, size_t input) {
  return 2 * input < comparator.getNumArguments() &&
         !(comparator.getArgument(2 * input).use_empty() &&
           comparator.getArgument(2 * input + 1).use_empty());
}

} // namespace hloc

#endif // HLOC_PASSES_EXPAND_SORTKEYS_H
