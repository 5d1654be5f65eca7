#include "compiler/explain/Graphviz.h"
#include "compiler/io/Files.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Program.h"

namespace hloc {

constexpr double kPixelsPerInch = 72;
/// Routing curves around more wires than this takes seconds.
constexpr size_t kMaxCurvedWires = 150;

static void writeGraph(const ScopeView &view, llvm::raw_ostream &stream) {
  stream << "digraph { nodesep=0.25; ranksep=0.4; nslimit=4; splines="
         << (view.wires.size() > kMaxCurvedWires ? "line" : "spline")
         << ";\nnode [shape=box, fixedsize=true, label=\"\"];\n"
         << "edge [arrowhead=none];\n";
  std::map<int64_t, SmallVector<size_t>> groups;
  for (auto [number, box] : llvm::enumerate(view.boxes)) {
    stream << llvm::formatv("{0} [width={1:f3}, height={2:f3}];\n", number,
                            box.width / kPixelsPerInch,
                            box.height / kPixelsPerInch);
    groups[box.group].push_back(number);
  }
  for (auto &[group, members] : groups) {
    if (group < 0 || members.size() < 2)
      continue;
    stream << "subgraph cluster" << group << " { ";
    llvm::interleave(members, stream, "; ");
    stream << " }\n";
  }
  for (const Wire &wire : view.wires)
    stream << wire.from << " -> " << wire.to << ";\n";
  stream << "}\n";
}

/// Takes one graph in the "plain" format from `text`. Its y runs upward.
static bool readGraph(StringRef &text, ScopeView &view) {
  view.wires.clear();
  while (!text.empty()) {
    StringRef line;
    std::tie(line, text) = text.split('\n');
    SmallVector<StringRef> words;
    line.split(words, ' ');
    auto getNumber = [&](size_t word) {
      double number = 0;
      return word < words.size() && !words[word].getAsDouble(number) ? number
                                                                     : 0;
    };
    auto getX = [&](size_t word) { return getNumber(word) * kPixelsPerInch; };
    auto getY = [&](size_t word) { return view.height - getX(word); };
    auto first = size_t(getNumber(1)), second = size_t(getNumber(2));
    if (words[0] == "stop")
      return true;
    if (words[0] == "graph") {
      view.width = getX(2);
      view.height = getX(3);
    } else if (words[0] == "node" && first < view.boxes.size()) {
      view.boxes[first].x = getX(2);
      view.boxes[first].y = getY(3);
    } else if (words[0] == "edge") {
      Wire &wire = view.wires.emplace_back(first, second);
      for (size_t i = 0; i < size_t(getNumber(3)); ++i)
        wire.points.insert(wire.points.end(),
                           {getX(4 + 2 * i), getY(5 + 2 * i)});
    }
  }
  return false;
}

llvm::Error layOut(MutableArrayRef<ScopeView> views) {
  llvm::ErrorOr<std::string> dot = llvm::sys::findProgramByName("dot");
  if (!dot)
    return llvm::createStringError(
        "the page is laid out by Graphviz, but its `dot` is not on PATH; "
        "install it, on Debian with `apt install graphviz`");
  ScratchFile input, output, log;
  for (const ScopeView &view : views) {
    FileStream stream(input);
    writeGraph(view, stream);
  }
  if (llvm::Error error = getError(input))
    return error;
  llvm::sys::ExecuteAndWait(
      *dot, {*dot, "-Tplain", input.getPath()}, std::nullopt,
      {StringRef(), StringRef(output.getPath()), StringRef(log.getPath())});
  std::string laidOut = readBack(output);
  StringRef text = laidOut;
  if (llvm::all_of(views,
                   [&](ScopeView &view) { return readGraph(text, view); }))
    return llvm::Error::success();
  return llvm::createStringError(*dot + " could not lay out the graph: " +
                                 StringRef(readBack(log)).trim());
}

} // namespace hloc
