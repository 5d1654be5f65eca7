#include "compiler/explain/Views.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

#include <set>

namespace hloc {

/// About what a screen or two can hold.
constexpr size_t kMaxBoxes = 40;
constexpr size_t kMaxNeighboursPerSide = 6;
constexpr size_t kMaxDepth = 32;

/// Between the first and the last box of a part, in its label.
constexpr StringLiteral kThrough = " .. ";

static StringRef getLastOf(StringRef label) {
  return label.contains(kThrough) ? label.rsplit(kThrough).second : label;
}

using Path = SmallVector<StringRef>;

/// The scopes, and last the op. A slash within brackets divides nothing.
static Path splitName(StringRef name) {
  Path path;
  size_t start = 0, depth = 0;
  for (auto [i, letter] : llvm::enumerate(name)) {
    if (letter == '(' || letter == '[')
      ++depth;
    else if ((letter == ')' || letter == ']') && depth != 0)
      --depth;
    else if (letter == '/' && depth == 0 && path.size() < kMaxDepth)
      path.push_back(name.slice(std::exchange(start, i + 1), i));
  }
  path.push_back(name.drop_front(start));
  return path;
}

namespace {
/// A scope, or with no children an op.
struct Tree {
  std::string label;
  size_t node = 0;
  std::vector<Tree> children;
  llvm::StringMap<size_t> scopes;

  void add(ArrayRef<StringRef> path, Tree leaf) {
    if (path.empty())
      return children.push_back(std::move(leaf));
    auto [scope, isNew] = scopes.try_emplace(path[0], children.size());
    if (isNew)
      children.push_back({path[0].str()});
    children[scope->second].add(path.drop_front(), std::move(leaf));
  }

  /// Drops the scopes of one child, and cuts crowded ones into parts.
  void balance() {
    for (Tree &child : children)
      child.balance();
    if (children.size() == 1 && !(label.empty() && children[0].isOp())) {
      Tree only = std::move(children[0]);
      only.label = label.empty() ? only.label : label + "/" + only.label;
      *this = std::move(only);
    }
    while (children.size() > kMaxBoxes) {
      size_t count = llvm::divideCeil(children.size(), kMaxBoxes);
      std::vector<Tree> parts(count);
      for (auto [i, child] : llvm::enumerate(children))
        parts[i * count / children.size()].children.push_back(std::move(child));
      for (Tree &part : parts)
        part.label =
            (StringRef(part.children.front().label).split(kThrough).first +
             kThrough + getLastOf(part.children.back().label))
                .str();
      children = std::move(parts);
    }
  }

  bool isOp() const { return children.empty(); }
};

class Folder {
public:
  explicit Folder(ArrayRef<GraphNode> nodes)
      : nodes(nodes), places(nodes.size()) {
    Tree root = buildTree();
    root.balance();
    Trail trail;
    addView(root, trail);
    for (auto [to, node] : llvm::enumerate(nodes))
      for (size_t from : node.operands)
        connect(from, to);
  }

  std::vector<ScopeView> views;

private:
  /// The view and the box at each level, from the whole graph down.
  using Trail = SmallVector<std::pair<size_t, size_t>>;

  std::string getLabel(size_t node) const {
    int64_t occurrence = nodes[node].occurrence;
    return splitName(nodes[node].name).back().str() +
           (occurrence ? "#" + std::to_string(occurrence) : "");
  }

  /// An input has no scope, so it goes where its users are.
  Tree buildTree() const {
    std::vector<Path> paths;
    std::map<size_t, Path> inputs;
    for (const GraphNode &node : nodes) {
      Path &path = paths.emplace_back(splitName(node.name));
      path.pop_back();
      for (size_t operand : node.operands) {
        if (nodes[operand].op != kInputOp)
          continue;
        Path &common = inputs.try_emplace(operand, path).first->second;
        common.erase(std::ranges::mismatch(common, path).in1, common.end());
      }
    }
    Tree root;
    std::set<size_t> placed;
    for (auto [number, node] : llvm::enumerate(nodes)) {
      for (size_t operand : node.operands)
        if (inputs.contains(operand) && placed.insert(operand).second)
          root.add(inputs[operand], {nodes[operand].name, operand});
      if (!inputs.contains(number))
        root.add(paths[number], {getLabel(number), number});
    }
    return root;
  }

  size_t addView(const Tree &tree, Trail &trail) {
    size_t view = views.size();
    views.push_back(
        {tree.label, trail.empty() ? -1 : int64_t(trail.back().first)});
    for (const Tree &child : tree.children) {
      trail.emplace_back(view, views[view].boxes.size());
      Box box = {Box::Op, child.node, child.label};
      if (child.isOp())
        places[child.node] = trail;
      else
        box = {Box::Scope, addView(child, trail), child.label};
      views[view].boxes.push_back(box);
      trail.pop_back();
    }
    return view;
  }

  void addWire(size_t view, size_t from, size_t to) {
    if (wired.insert({view, from, to}).second)
      views[view].wires.push_back({from, to});
  }

  /// Shows `outsider` in each view of `trail`, while there is room.
  void addNeighbour(size_t outsider, bool isSource,
                    ArrayRef<std::pair<size_t, size_t>> trail) {
    for (auto [view, box] : trail) {
      std::map<size_t, size_t> &side = neighbours[{view, isSource}];
      if (!side.contains(outsider)) {
        if (side.size() == kMaxNeighboursPerSide)
          continue;
        side[outsider] = views[view].boxes.size();
        views[view].boxes.push_back(
            {Box::Neighbour, outsider, getLabel(outsider)});
      }
      if (isSource)
        addWire(view, side[outsider], box);
      else
        addWire(view, box, side[outsider]);
    }
  }

  void connect(size_t from, size_t to) {
    ArrayRef out(places[from]), in(places[to]);
    size_t level = std::ranges::mismatch(out, in).in1 - out.begin();
    addWire(out[level].first, out[level].second, in[level].second);
    addNeighbour(from, /*isSource=*/true, in.drop_front(level + 1));
    addNeighbour(to, /*isSource=*/false, out.drop_front(level + 1));
  }

  ArrayRef<GraphNode> nodes;
  std::vector<Trail> places;
  std::set<std::tuple<size_t, size_t, size_t>> wired;
  /// For each side of each view, the box of each node that is shown there.
  std::map<std::pair<size_t, bool>, std::map<size_t, size_t>> neighbours;
};
} // namespace

std::vector<ScopeView> foldByScope(ArrayRef<GraphNode> nodes) {
  return Folder(nodes).views;
}

} // namespace hloc
