#include "compiler/import/Limits.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

namespace hloc {

constexpr int64_t kMaxBrackets = 256;

static bool isNameLetter(char letter) {
  return llvm::isAlnum(letter) || StringRef("_$.-").contains(letter);
}

namespace {
class LimitScanner {
public:
  LimitScanner(StringRef text, StringAttr path)
      : text(text), rest(text), path(path) {}

  LogicalResult scan() {
    while (!rest.empty())
      if (failed(step()))
        return failure();
    return success();
  }

private:
  LogicalResult step() {
    char letter = rest.front();
    rest = rest.drop_front();
    switch (letter) {
    case '"':
      skipString();
      return success();
    case '/':
      if (rest.starts_with("/"))
        rest = rest.substr(rest.find('\n'));
      return success();
    case '-':
      rest.consume_front(">");
      return success();
    case '<':
      // HLO spells a bounded size, and a mesh, with "<=".
      return rest.starts_with("=") ? success() : open();
    case '(':
    case '[':
    case '{':
      return open();
    case '>':
    case ')':
    case ']':
    case '}':
      depth = std::max<int64_t>(depth - 1, 0);
      return success();
    case '\n':
      hasOp = false;
      defined = depth == 0 ? nullptr : defined;
      return success();
    case '=':
      if (depth == 0 || std::exchange(hasOp, true) || ++numOps <= kMaxGraphOps)
        return success();
      return refuse() << "the graph has more than " << kMaxGraphOps
                      << " ops; write what repeats as a loop";
    case '#':
    case '!':
      return readAlias();
    default:
      return success();
    }
  }

  void skipString() {
    // Weights are long strings, and memchr is fast.
    for (bool isEscaped = true; isEscaped && !rest.empty();) {
      StringRef content = rest.take_front(rest.find('"'));
      isEscaped = (content.size() - content.rtrim('\\').size()) % 2 != 0;
      rest = rest.substr(content.size() + 1);
    }
  }

  LogicalResult open() {
    if (++depth > kMaxBrackets)
      return refuse() << "brackets are nested more than " << kMaxBrackets
                      << " deep";
    StringRef before = text.drop_back(rest.size()).drop_back().rtrim();
    // Their expressions nest without brackets.
    if (before.ends_with("affine_map") || before.ends_with("affine_set"))
      return refuse() << "affine maps and sets are not part of StableHLO";
    if (!before.ends_with("tensor"))
      return success();
    StringRef sizes = rest.take_while([](char letter) {
      return llvm::isDigit(letter) || letter == 'x' || letter == '?';
    });
    if (int64_t(sizes.count('x')) <= kMaxTensorRank)
      return success();
    return refuse() << "this tensor has " << sizes.count('x')
                    << " dimensions, but may have " << kMaxTensorRank;
  }

  LogicalResult readAlias() {
    StringRef name(rest.data() - 1, rest.take_while(isNameLetter).size() + 1);
    rest = rest.drop_front(name.size() - 1);
    if (depth == 0 && rest.ltrim().starts_with("=")) {
      defined = &aliases[name];
      return success();
    }
    // The parser makes room for every result up to %name#N.
    if (uint64_t number = 0; llvm::to_integer(name.drop_front(), number, 10) &&
                             number > kMaxGraphOps)
      return refuse() << "no op has that many results";
    if (!defined)
      return success();
    if (defined->add(aliases.lookup(name), depth))
      return success();
    return refuse() << "this alias expands to more than "
                    << NestedSize::kMaxParts
                    << " others, or to brackets more than "
                    << NestedSize::kMaxDepth << " deep";
  }

  InFlightDiagnostic refuse() const {
    StringRef before = text.drop_back(rest.size());
    // With no line before it, npos + 1 is 0.
    size_t lineStart = before.rfind('\n') + 1;
    return emitError(FileLineColLoc::get(path, before.count('\n') + 1,
                                         before.size() - lineStart));
  }

  StringRef text, rest;
  StringAttr path;
  int64_t depth = 0, numOps = 0;
  /// Whether this line has been counted.
  bool hasOp = false;
  /// What each `#name` and `!name` stands for.
  llvm::StringMap<NestedSize> aliases;
  /// The alias whose definition this is, if any.
  NestedSize *defined = nullptr;
};
} // namespace

LogicalResult checkTextLimits(StringRef text, StringAttr path) {
  return LimitScanner(text, path).scan();
}

} // namespace hloc
