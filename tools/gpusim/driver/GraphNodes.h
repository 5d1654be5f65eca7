// The handles of a graph's nodes.

#ifndef HLOC_TOOLS_GPUSIM_DRIVER_GRAPHNODES_H
#define HLOC_TOOLS_GPUSIM_DRIVER_GRAPHNODES_H

#include "tools/gpusim/core/Stream.h"

#include <span>

namespace hloc::gpusim {

struct GraphNode : Object {
  static constexpr std::string_view kKind = "graph node";
  const Graph *graph = nullptr;
  size_t index = 0;
  /// Of a conditional node, for its creator to fill.
  std::vector<CUgraph> bodies;
};

inline GraphNode &createNodeHandle(const Graph &graph, size_t index) {
  auto &node = createObject<GraphNode>(graph.context);
  node.graph = &graph;
  node.index = index;
  return node;
}

inline std::set<size_t> findNodes(const Graph &graph,
                                  const CUgraphNode *handles,
                                  const CUgraphEdgeData *edges, size_t count) {
  std::set<size_t> indices;
  requireValue(!edges, "edge data is not simulated");
  for (CUgraphNode handle : std::span(handles, count))
    if (auto *node = lookUp<GraphNode>(handle))
      if (requireValue(node->graph == &graph,
                       "a dependency is a node of another graph"))
        indices.insert(node->index);
  return indices;
}

} // namespace hloc::gpusim

#endif
