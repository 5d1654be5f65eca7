// Folds a graph by scope. A view shows one scope, with a box for each op and
// each inner scope, so no picture is large however large the graph is.

#ifndef HLOC_COMPILER_EXPLAIN_VIEWS_H
#define HLOC_COMPILER_EXPLAIN_VIEWS_H

#include "compiler/explain/GraphNodes.h"

#include <map>

namespace hloc {

struct Box {
  /// A neighbour is an op outside of the view that has an edge into or out of
  /// it.
  enum Kind : uint8_t { Op, Scope, Neighbour };

  Kind kind;
  /// Of a node, or of a view.
  size_t index;
  std::string label;
  /// Boxes of one group, other than -1, are kept together.
  int64_t group = -1;
  /// In pixels. `x` and `y` are its centre.
  double width = 0, height = 0, x = 0, y = 0;
};

struct Wire {
  size_t from, to;
  /// The x and y of a start and of each cubic Bézier segment after it.
  std::vector<double> points;
};

struct ScopeView {
  std::string name;
  /// -1 of the first view, which is the whole graph.
  int64_t parent = -1;
  std::vector<Box> boxes;
  std::vector<Wire> wires;
  double width = 0, height = 0;
};

/// A view comes after its parent. Nothing has a size or a position yet.
std::vector<ScopeView> foldByScope(ArrayRef<GraphNode> nodes);

} // namespace hloc

#endif // HLOC_COMPILER_EXPLAIN_VIEWS_H
