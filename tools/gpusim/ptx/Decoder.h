// Turns statements into instructions. Each opcode is a row of a table, whose
// function takes the modifiers it knows; any that is left is refused by name.

#ifndef HLOC_TOOLS_GPUSIM_PTX_DECODER_H
#define HLOC_TOOLS_GPUSIM_PTX_DECODER_H

#include "tools/gpusim/ptx/Kernel.h"

#include <deque>
#include <initializer_list>
#include <span>
#include <unordered_map>

namespace hloc::gpusim {

class Decoder;

struct Opcode {
  std::string_view name;
  void (*decode)(Decoder &);
};

std::span<const Opcode> getIntegerOpcodes();
/// Chosen over an integer opcode of the same name by the statement's type.
std::span<const Opcode> getFloatOpcodes();
std::span<const Opcode> getBitOpcodes();
std::span<const Opcode> getComparisonOpcodes();
std::span<const Opcode> getConversionOpcodes();
std::span<const Opcode> getMemoryOpcodes();
std::span<const Opcode> getAsyncCopyOpcodes();
std::span<const Opcode> getMatrixOpcodes();
std::span<const Opcode> getControlOpcodes();

inline constexpr Type kBits32{Type::Bits, 32};
inline constexpr Type kBits64{Type::Bits, 64};
inline constexpr Type kPredicate{Type::Predicate, 8};

/// After a refusal every method still returns something harmless, so opcodes
/// need no error paths.
class Decoder {
public:
  Decoder(const ModuleSyntax &module, const GlobalAddresses &globals,
          Kernel &kernel)
      : module(module), globals(globals), kernel(kernel) {}

  void decodeEntry();
  Kernel &getKernel() { return kernel; }
  void refuse(std::string_view reason);

  /// Removes the modifier if the statement has it.
  bool take(std::string_view modifier);
  /// The index of the first of `choices` that the statement has, or -1.
  int takeOneOf(std::initializer_list<std::string_view> choices);
  /// Removes the first modifier that `matches`. Empty if there is none.
  std::string_view takeFirst(bool (*matches)(std::string_view));
  void ignore(std::initializer_list<std::string_view> hints);
  /// Removes the first type among the modifiers.
  Type takeType();

  size_t getOperandCount() const { return statement->operands.size(); }
  const Operand &getOperand(size_t index);
  bool isPredicate(size_t index);
  Row getSource(size_t index, Type type);
  Row getResult(size_t index);
  /// The second result of `a|b`, or the sink.
  Row getSecondResult(size_t index);
  Row resolveSource(const Term &term, Type type, int64_t offset = 0);
  Row resolveResult(const Term &term);
  Row getConstant(uint64_t bits);
  Row createRow() { return kernel.rowCount++; }

  struct Address {
    Row base;
    int64_t offset;
    /// Generic unless a variable is named.
    Space space;
    /// The named variable's place in that space.
    Extent variable;
  };
  Address getAddress(size_t index);
  bool isInCall() const { return frames.size() > 1; }

  /// Appends an instruction under the statement's guard. The reference lasts
  /// until the next one is appended. A null handler refuses the type.
  Instruction &emit(Handler handler, std::initializer_list<Row> rows,
                    uint32_t mode = 0);
  /// As emit, into a new row, which it returns.
  Row compute(Handler handler, std::initializer_list<Row> sources,
              uint32_t mode = 0);
  Instruction &emitFlow(Flow flow, uint32_t target = 0);
  uint32_t getLabel(size_t index);
  uint32_t getBranchTable(size_t index);
  void emitReturn();
  void emitCall();

private:
  struct Symbol {
    enum Kind : uint8_t { Register, Memory, Label, BranchTable };
    Kind kind;
    /// A row, an address in `space`, a label or a table.
    uint64_t value;
    Space space = Space::Generic;
    uint64_t size = 0;
    bool isPredicate = false;
  };
  struct Scope {
    std::unordered_map<std::string_view, Symbol> symbols;
    /// `%r<9>`, whose registers get rows on first use.
    std::unordered_map<std::string_view, const Variable *> registerRanges;
  };
  struct Frame {
    const FunctionSyntax *function;
    uint32_t returnLabel;
    std::vector<Scope> scopes;
  };

  void decodeBody(const FunctionSyntax &function, Scope parameters);
  void openScope(std::span<const Statement> rest);
  void declare(const Variable &variable);
  void decodeInstruction();
  void emitSetConditional(const Operand &arguments);
  void defineLabel();
  void resolveLabels();
  uint32_t createLabel();
  Symbol createRegister(const Variable &variable);
  Symbol placeShared(const Variable &variable);
  std::optional<Symbol> findInScopes(std::string_view name);
  std::optional<Symbol> findInModule(std::string_view name);
  Symbol lookUpSymbol(std::string_view name);
  void bindArguments(const std::vector<Variable> &formals,
                     const Operand *actuals, Scope &scope);

  const ModuleSyntax &module;
  const GlobalAddresses &globals;
  Kernel &kernel;
  std::deque<Frame> frames;
  /// A function's shared variables exist once, however often it is inlined.
  std::map<const Variable *, Symbol> sharedSymbols;
  std::vector<uint32_t> labelPositions;

  const Statement *statement = nullptr;
  std::vector<std::string_view> modifiers;
  Row guard = SinkRow;
};

} // namespace hloc::gpusim

#endif
