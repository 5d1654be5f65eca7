// PTX as written. Every string_view points into the module's text.

#ifndef HLOC_TOOLS_GPUSIM_PTX_SYNTAX_H
#define HLOC_TOOLS_GPUSIM_PTX_SYNTAX_H

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace hloc::gpusim {

struct Type {
  enum Kind : uint8_t { Bits, Unsigned, Signed, Float, BrainFloat, Predicate };
  Kind kind = Bits;
  /// Of one element.
  uint8_t bits = 0;
  /// Two elements share a register, as in f16x2.
  bool packed = false;

  bool isFloat() const { return kind == Float || kind == BrainFloat; }
  bool isF32() const { return kind == Float && bits == 32; }
  unsigned getBytes() const { return bits / 8 * (packed ? 2 : 1); }
};

/// `name` has no leading dot.
std::optional<Type> parseType(std::string_view name);

/// A name or a number.
struct Term {
  std::string_view text;
  bool minus = false;
  bool inverted = false;

  bool isNumber() const { return text[0] >= '0' && text[0] <= '9'; }
};

/// The bits of a number when it is used as `type`.
std::optional<uint64_t> evaluateNumber(const Term &term, Type type);

struct Operand {
  /// a, a|b, {a, b}, [a+4] and (a, b).
  enum Kind : uint8_t { Single, Pair, Vector, Address, List };
  Kind kind = Single;
  std::vector<Term> terms;
  int64_t offset = 0;
};

enum class Space : uint8_t { Generic, Register, Global, Shared, Local, Param };

struct Variable {
  std::string_view name;
  Space space = Space::Register;
  Type type;
  uint32_t line = 0;
  uint64_t alignment = 1;
  /// Zero for an array of unstated length.
  uint64_t bytes = 0;
  /// N in `%r<N>`.
  uint64_t registerCount = 0;
  std::vector<Operand> initializer;
};

struct Statement {
  enum Kind : uint8_t { Instruction, Label, Targets, Declaration, Open, Close };
  Kind kind = Instruction;
  uint32_t line = 0;
  /// The opcode with its modifiers, or the label.
  std::string_view name;
  std::optional<Term> guard;
  std::vector<Operand> operands;
  /// Indexes FunctionSyntax::variables.
  size_t variable = 0;
};

struct FunctionSyntax {
  std::string_view name;
  bool isKernel = false;
  uint32_t line = 0;
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  std::vector<Variable> variables;
  /// From .maxntid and .reqntid; empty when not stated.
  std::vector<uint64_t> maxThreads;
  std::vector<uint64_t> requiredThreads;
  /// Begins with Open and ends with Close.
  std::vector<Statement> body;
};

struct ModuleSyntax {
  /// 78 for ISA 7.8.
  unsigned version = 0;
  unsigned targetSm = 0;
  std::vector<Variable> variables;
  std::vector<FunctionSyntax> functions;
};

/// Reports a fault, after which the result is incomplete, on text that it does
/// not understand.
ModuleSyntax parseModule(std::string_view text);

} // namespace hloc::gpusim

#endif
