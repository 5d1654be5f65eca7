// Reads PTX text into syntax. After the first error every token is the end of
// the text, so each loop stops without checks of its own.

#include "tools/gpusim/core/Machine.h"
#include "tools/gpusim/ptx/Syntax.h"

#include <algorithm>
#include <bit>

namespace hloc::gpusim {
namespace {

constexpr uint64_t kMaxVariableBytes = uint64_t{1} << 40;

bool isWordCharacter(char c) {
  return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') ||
         c == '_' || c == '$' || c == '%';
}

std::optional<Space> parseSpace(std::string_view word) {
  constexpr std::pair<std::string_view, Space> kSpaces[] = {
      {".reg", Space::Register}, {".global", Space::Global},
      {".const", Space::Global}, {".shared", Space::Shared},
      {".local", Space::Local},  {".param", Space::Param}};
  for (auto [spelling, space] : kSpaces)
    if (spelling == word)
      return space;
  return std::nullopt;
}

class Parser {
public:
  explicit Parser(std::string_view text) : rest(text) { advance(); }

  ModuleSyntax parse() {
    ModuleSyntax module;
    parseHeader(module);
    while (!token.empty()) {
      if (accept(".visible") || accept(".extern") || accept(".weak") ||
          accept(".common") || skipAnnotation())
        continue;
      if (token == ".entry" || token == ".func")
        parseFunction(module);
      else if (parseSpace(token))
        parseDeclaration(module.variables);
      else
        fail("a function or a variable");
    }
    return module;
  }

private:
  void skipUntil(std::string_view end) {
    size_t length = std::min(rest.find(end), rest.size());
    line += std::ranges::count(rest.substr(0, length), '\n');
    rest.remove_prefix(length);
  }

  void skipBlanks() {
    while (!rest.empty()) {
      if (rest.starts_with("//")) {
        skipUntil("\n");
      } else if (rest.starts_with("/*")) {
        skipUntil("*/");
        rest.remove_prefix(std::min<size_t>(2, rest.size()));
      } else if (rest[0] == ' ' || (rest[0] >= '\t' && rest[0] <= '\r')) {
        line += rest[0] == '\n';
        rest.remove_prefix(1);
      } else {
        return;
      }
    }
  }

  /// `ld.shared::cta.b32` is one token; `.reg.b32` is two.
  size_t measureToken() const {
    if (rest[0] == '"')
      return std::min(rest.find('"', 1), rest.size() - 1) + 1;
    bool isDirective = rest[0] == '.';
    if (!isDirective && !isWordCharacter(rest[0]))
      return 1;
    size_t length = 1;
    while (length < rest.size()) {
      if (isWordCharacter(rest[length]) ||
          (rest[length] == '.' && !isDirective))
        ++length;
      else if (rest.substr(length, 2) == "::")
        length += 2;
      else
        break;
    }
    return length;
  }

  std::string_view advance() {
    std::string_view previous = token;
    skipBlanks();
    token = rest.substr(0, rest.empty() ? 0 : measureToken());
    rest.remove_prefix(token.size());
    return previous;
  }

  void fail(std::string_view expected) {
    reportFault(CUDA_ERROR_INVALID_PTX,
                concat("PTX line ", line, ": unknown PTX '", token,
                       "' where there should be ", expected));
    rest = token = {};
  }

  bool accept(std::string_view spelling) {
    if (token != spelling)
      return false;
    advance();
    return true;
  }

  void expect(std::string_view spelling) {
    if (!accept(spelling))
      fail(concat("'", spelling, "'"));
  }

  std::string_view parseWord() {
    if (!token.empty() && isWordCharacter(token[0]))
      return advance();
    fail("a name or a number");
    return "0";
  }

  uint64_t parseInteger() {
    bool minus = accept("-");
    std::optional<uint64_t> value = evaluateNumber({token, minus}, Type());
    if (!value)
      fail("an integer");
    advance();
    return value.value_or(0);
  }

  void parseHeader(ModuleSyntax &module) {
    expect(".version");
    if (token.size() != 3 || token[1] != '.')
      return fail("a version such as 7.8");
    module.version = (token[0] - '0') * 10 + (token[2] - '0');
    advance();
    expect(".target");
    if (!token.starts_with("sm_"))
      return fail("a target such as sm_80");
    std::from_chars(token.begin() + 3, token.end(), module.targetSm);
    do
      advance();
    while (accept(","));
    expect(".address_size");
    expect("64");
  }

  /// Debug information and hints change no result.
  bool skipAnnotation() {
    if (token == ".loc" || token == ".file")
      skipUntil("\n");
    else if (token == ".pragma")
      skipUntil(";");
    else if (token == ".section")
      skipUntil("}");
    else
      return false;
    bool hasTerminator = token == ".pragma" || token == ".section";
    advance();
    if (hasTerminator)
      advance();
    return true;
  }

  /// Everything before the name: `.param .u64 .ptr .global .align 16`.
  Variable parseVariableType() {
    Variable variable;
    variable.line = line;
    if (std::optional<Space> space = parseSpace(token))
      variable.space = *space;
    else
      fail("a state space");
    advance();
    bool describesPointee = false;
    uint64_t lanes = 1;
    while (token.starts_with('.')) {
      if (accept(".align")) {
        uint64_t alignment = parseInteger();
        if (!std::has_single_bit(alignment) || alignment > kMaxVariableBytes)
          fail("an alignment that is a power of two, before it");
        else if (!describesPointee)
          variable.alignment = alignment;
        continue;
      }
      if (std::optional<Type> type = parseType(token.substr(1)))
        variable.type = *type;
      else if (token == ".ptr")
        describesPointee = true;
      else if (variable.space != Space::Register &&
               (token == ".v2" || token == ".v4"))
        lanes = token[2] - '0';
      else if (!describesPointee || !parseSpace(token))
        fail("a type");
      advance();
    }
    if (variable.type.bits == 0)
      fail("a type");
    variable.bytes = variable.type.getBytes() * lanes;
    variable.alignment = std::max(variable.alignment, variable.bytes);
    return variable;
  }

  Variable parseDeclarator(Variable variable) {
    variable.name = parseWord();
    if (accept("<")) {
      variable.registerCount = parseInteger();
      expect(">");
    }
    while (accept("[")) {
      uint64_t length = token == "]" ? 0 : parseInteger();
      if (__builtin_mul_overflow(variable.bytes, length, &variable.bytes) ||
          variable.bytes > kMaxVariableBytes)
        fail("a smaller array");
      expect("]");
    }
    if (accept("=")) {
      parseInitializer(variable.initializer);
      variable.bytes =
          std::max<uint64_t>(variable.bytes, variable.initializer.size() *
                                                 variable.type.getBytes());
    }
    return variable;
  }

  void parseInitializer(std::vector<Operand> &elements) {
    size_t depth = 0;
    do {
      while (accept("{"))
        ++depth;
      bool wrapped = accept("generic") && accept("(");
      Operand element{Operand::Single, {parseTerm()}};
      if (wrapped)
        expect(")");
      element.offset = parseOffset();
      elements.push_back(std::move(element));
      while (depth > 0 && accept("}"))
        --depth;
    } while (depth > 0 && accept(","));
  }

  void parseDeclaration(std::vector<Variable> &variables) {
    Variable common = parseVariableType();
    do
      variables.push_back(parseDeclarator(common));
    while (accept(","));
    expect(";");
  }

  std::vector<Variable> parseParameters() {
    std::vector<Variable> parameters;
    if (!accept("(") || accept(")"))
      return parameters;
    do
      parameters.push_back(parseDeclarator(parseVariableType()));
    while (accept(","));
    expect(")");
    return parameters;
  }

  std::vector<uint64_t> parseIntegers() {
    std::vector<uint64_t> values;
    do
      values.push_back(parseInteger());
    while (accept(","));
    return values;
  }

  void parseFunction(ModuleSyntax &module) {
    FunctionSyntax function;
    function.line = line;
    function.isKernel = advance() == ".entry";
    function.results = parseParameters();
    function.name = parseWord();
    function.parameters = parseParameters();
    while (token.starts_with('.')) {
      if (accept(".maxntid"))
        function.maxThreads = parseIntegers();
      else if (accept(".reqntid"))
        function.requiredThreads = parseIntegers();
      else if (accept(".minnctapersm") || accept(".maxnreg"))
        parseInteger();
      else if (!accept(".noreturn") && !skipAnnotation())
        fail("a function's body");
    }
    if (accept(";"))
      return;
    if (token != "{")
      return fail("a function's body");
    parseBody(function);
    module.functions.push_back(std::move(function));
  }

  void parseBody(FunctionSyntax &function) {
    size_t depth = 0;
    do {
      if (token == "{" || token == "}") {
        bool opens = token == "{";
        depth += opens ? 1 : -1;
        function.body.push_back(
            {opens ? Statement::Open : Statement::Close, line});
        advance();
      } else if (parseSpace(token)) {
        size_t first = function.variables.size();
        parseDeclaration(function.variables);
        for (size_t i = first; i < function.variables.size(); ++i)
          function.body.push_back({.kind = Statement::Declaration,
                                   .line = function.variables[i].line,
                                   .variable = i});
      } else if (!skipAnnotation() && !accept(";")) {
        function.body.push_back(parseStatement());
      }
    } while (depth > 0 && !hasFaulted());
  }

  Statement parseStatement() {
    Statement statement{Statement::Instruction, line};
    if (accept("@"))
      statement.guard = parseTerm();
    statement.name = parseWord();
    if (accept(":")) {
      statement.kind =
          accept(".branchtargets") ? Statement::Targets : Statement::Label;
      if (statement.kind == Statement::Label)
        return statement;
    }
    if (token != ";") {
      do
        statement.operands.push_back(parseOperand());
      while (accept(","));
    }
    if (!accept(";"))
      fail(concat("the end of '", statement.name, "'"));
    return statement;
  }

  Term parseTerm() {
    Term term;
    term.inverted = accept("!");
    term.minus = accept("-");
    term.text = parseWord();
    return term;
  }

  int64_t parseOffset() {
    return accept("+") || token == "-" ? parseInteger() : 0;
  }

  Operand parseOperand() {
    Operand operand;
    if (token == "{" || token == "(") {
      operand.kind = advance() == "{" ? Operand::Vector : Operand::List;
      if (token != ")") {
        do
          operand.terms.push_back(parseTerm());
        while (accept(","));
      }
      expect(operand.kind == Operand::Vector ? "}" : ")");
      return operand;
    }
    if (accept("["))
      operand.kind = Operand::Address;
    operand.terms.push_back(parseTerm());
    operand.offset = parseOffset();
    if (operand.kind == Operand::Address) {
      expect("]");
    } else if (accept("|")) {
      operand.kind = Operand::Pair;
      operand.terms.push_back(parseTerm());
    }
    return operand;
  }

  std::string_view rest;
  std::string_view token;
  uint32_t line = 1;
};

} // namespace

ModuleSyntax parseModule(std::string_view text) { return Parser(text).parse(); }

} // namespace hloc::gpusim
