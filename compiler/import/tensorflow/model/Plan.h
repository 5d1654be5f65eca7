// The order in which to import the nodes that some results need.

#ifndef HLOC_COMPILER_IMPORT_TENSORFLOW_MODEL_PLAN_H
#define HLOC_COMPILER_IMPORT_TENSORFLOW_MODEL_PLAN_H

#include "compiler/import/tensorflow/model/Model.h"

#include "llvm/Support/Error.h"

#include <set>

namespace hloc::tf {

/// A node's number, and that of one of its outputs.
using OutputKey = std::pair<int, unsigned>;

/// The nodes of one loop, or with the number 0, of none. Its Enter and Exit
/// nodes belong to the frame around it.
struct Frame {
  /// Numbers of nodes, and after those, of inner frames. Where edges leave a
  /// choice, they are in the order of the file.
  std::vector<int> steps;
  int parent = -1;
  SmallVector<int> enters;
  /// The Merge nodes that a NextIteration leads to.
  SmallVector<int> merges;
  int condition = -1;
};

struct Plan {
  std::vector<Frame> frames;
  /// The steps that the condition of their own frame depends on.
  BitVector feedsCondition;
};

/// The op's name, less the "Ref" of a control flow op that forwards a variable.
StringRef getPlainOp(const Node &node);

/// Marks the nodes that `roots` need, looking no further than what is `fed`.
llvm::Expected<BitVector> findNeeded(const Body &body, ArrayRef<Edge> roots,
                                     const std::set<OutputKey> &fed);

llvm::Expected<Plan> makePlan(const Body &body, ArrayRef<Edge> roots,
                              const std::set<OutputKey> &fed);

} // namespace hloc::tf

#endif // HLOC_COMPILER_IMPORT_TENSORFLOW_MODEL_PLAN_H
