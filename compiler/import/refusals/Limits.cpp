#include "compiler/import/refusals/Limits.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

namespace hloc {

constexpr size_t kMaxBrackets = 256;

static bool isNameLetter(char letter) {
  return llvm::isAlnum(letter) || letter == '_' || letter == '$' ||
         letter == '.' || letter == '-';
}

std::string describeOpLimit() {
  return "the graph has more than " + std::to_string(kMaxGraphOps) +
         " ops; write what repeats as a loop";
}

bool isSound(ArrayRef<int64_t> shape) {
  constexpr int64_t kMaxElements = int64_t{1} << 40;
  constexpr size_t kMaxRank = 32;
  int64_t count = 1;
  for (int64_t size : shape)
    if (size < 0 ||
        llvm::MulOverflow(count, std::max<int64_t>(size, 1), count) ||
        count > kMaxElements)
      return false;
  return shape.size() <= kMaxRank;
}

void skipString(StringRef &rest, char quote) {
  // Weights are long strings, and memchr is fast.
  for (bool isEscaped = true; isEscaped && !rest.empty();) {
    StringRef content = rest.take_front(rest.find(quote));
    isEscaped = (content.size() - content.rtrim('\\').size()) % 2 != 0;
    rest = rest.substr(content.size() + 1);
  }
}

namespace {
class LimitScanner {
public:
  LimitScanner(StringRef text, StringAttr path, TextSyntax syntax)
      : text(text), rest(text), path(path), syntax(syntax) {}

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
      skipString(rest);
      return holdsOps() && rest.starts_with("(") ? countOp() : success();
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
      if (!brackets.empty())
        brackets.pop_back();
      return success();
    case '\n':
      defined = brackets.empty() ? nullptr : defined;
      return success();
    case '#':
    case '!':
      return readAlias();
    case '%':
    case '@':
    case '^':
      rest = rest.drop_while(isNameLetter);
      return success();
    default:
      return llvm::isAlpha(letter) && holdsOps() ? readWord() : success();
    }
  }

  /// Whether an op could begin here.
  bool holdsOps() const {
    if (syntax == TextSyntax::Hlo)
      return brackets.size() == 1;
    return brackets.empty() || brackets.back() == '{';
  }

  /// Ops are counted by their names, since they need no line and no result.
  LogicalResult readWord() {
    StringRef word(rest.data() - 1, rest.take_while(isNameLetter).size() + 1);
    rest = rest.drop_front(word.size() - 1);
    if (syntax == TextSyntax::Hlo)
      return rest.starts_with("(") ? countOp() : success();
    bool isOp = word.contains('.') || word == "call" || word == "return";
    return isOp && !rest.ltrim().starts_with("=") ? countOp() : success();
  }

  LogicalResult countOp() {
    return ++numOps <= kMaxGraphOps ? success() : refuse() << describeOpLimit();
  }

  LogicalResult open() {
    brackets.push_back(rest.data()[-1]);
    if (brackets.size() > kMaxBrackets)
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
    if (brackets.empty() && rest.ltrim().starts_with("=")) {
      defined = &aliases[name];
      return success();
    }
    // The parser makes room for every result up to %name#N.
    if (uint64_t number = 0; llvm::to_integer(name.drop_front(), number, 10) &&
                             number > kMaxGraphOps)
      return refuse() << "no op has that many results: the limit is "
                      << kMaxGraphOps;
    if (!defined)
      return success();
    if (defined->add(aliases.lookup(name), std::ssize(brackets)))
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
  TextSyntax syntax;
  /// Those that are open.
  SmallVector<char> brackets;
  int64_t numOps = 0;
  /// What each `#name` and `!name` stands for.
  llvm::StringMap<NestedSize> aliases;
  /// The alias whose definition this is, if any.
  NestedSize *defined = nullptr;
};
} // namespace

LogicalResult checkTextLimits(StringRef text, StringAttr path,
                              TextSyntax syntax) {
  return LimitScanner(text, path, syntax).scan();
}

} // namespace hloc
