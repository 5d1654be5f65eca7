#include "tools/gpusim/ptx/Decoder.h"

#include "tools/gpusim/core/Stream.h"
#include "tools/gpusim/ptx/Lanes.h"
#include "tools/gpusim/ptx/Launch.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace hloc::gpusim {
namespace {

constexpr uint64_t kSharedGapBytes = 256;
constexpr uint64_t kMaxLocalBytes = 512 << 10;

constexpr std::pair<std::string_view, Row> kSpecialRegisters[] = {
    {"%tid.x", ThreadRow},
    {"%tid.y", ThreadRow + 1},
    {"%tid.z", ThreadRow + 2},
    {"%ntid.x", BlockSizeRow},
    {"%ntid.y", BlockSizeRow + 1},
    {"%ntid.z", BlockSizeRow + 2},
    {"%ctaid.x", BlockRow},
    {"%ctaid.y", BlockRow + 1},
    {"%ctaid.z", BlockRow + 2},
    {"%nctaid.x", GridSizeRow},
    {"%nctaid.y", GridSizeRow + 1},
    {"%nctaid.z", GridSizeRow + 2},
    {"%laneid", LaneRow},
    {"%warpid", WarpRow},
    {"%lanemask_eq", LaneMaskRow},
    {"%lanemask_lt", LaneMaskRow + 1},
    {"%lanemask_le", LaneMaskRow + 2},
    {"%lanemask_gt", LaneMaskRow + 3},
    {"%lanemask_ge", LaneMaskRow + 4},
    {"%dynamic_smem_size", DynamicSharedSizeRow},
    {"_", SinkRow},
};

using OpcodeIndex = std::unordered_map<std::string_view, void (*)(Decoder &)>;

OpcodeIndex
indexOpcodes(std::initializer_list<std::span<const Opcode>> tables) {
  OpcodeIndex index;
  for (std::span<const Opcode> table : tables)
    for (const Opcode &opcode : table)
      index.emplace(opcode.name, opcode.decode);
  return index;
}

auto findOpcode(std::string_view name, bool isFloat) {
  static const OpcodeIndex floats = indexOpcodes({getFloatOpcodes()});
  static const OpcodeIndex others = indexOpcodes(
      {getIntegerOpcodes(), getBitOpcodes(), getComparisonOpcodes(),
       getConversionOpcodes(), getMemoryOpcodes(), getAsyncCopyOpcodes(),
       getMatrixOpcodes(), getControlOpcodes()});
  if (auto found = floats.find(name); isFloat && found != floats.end())
    return found->second;
  auto found = others.find(name);
  return found == others.end() ? nullptr : found->second;
}

/// Appends a variable to a space that holds `used` bytes; returns its offset.
uint64_t place(uint64_t &used, const Variable &variable) {
  uint64_t offset = (used + variable.alignment - 1) & -variable.alignment;
  used = offset + variable.bytes;
  return offset;
}

} // namespace

void Decoder::refuse(std::string_view reason) {
  reportFault(CUDA_ERROR_INVALID_PTX,
              concat("kernel ", kernel.syntax->name, ", PTX line ",
                     statement->line, ": unknown PTX '", statement->name,
                     "': ", reason));
}

void Decoder::decodeEntry() {
  const FunctionSyntax &function = *kernel.syntax;
  Scope scope;
  for (const Variable &parameter : function.parameters) {
    uint64_t offset = place(kernel.parameterBytes, parameter);
    kernel.parameters.push_back({offset, parameter.bytes});
    scope.symbols[parameter.name] = {Symbol::Memory, offset, Space::Param,
                                     parameter.bytes};
  }
  decodeBody(function, std::move(scope));
  kernel.code.push_back({.flow = Flow::Exit});
  if (!hasFaulted())
    resolveLabels();

  auto requireAtMost = [&](uint64_t bytes, uint64_t limit, const char *what) {
    require(bytes <= limit, CUDA_ERROR_INVALID_PTX, "kernel ", function.name,
            " has ", bytes, " bytes of ", what, "; the limit is ", limit);
  };
  requireAtMost(kernel.parameterBytes, module.version >= 81 ? 32764 : 4352,
                "parameters");
  requireAtMost(kernel.staticSharedBytes, kMaxStaticSharedBytes,
                "static shared memory");
  requireAtMost(kernel.localBytes, kMaxLocalBytes, "local memory");
}

void Decoder::decodeBody(const FunctionSyntax &function, Scope parameters) {
  Frame &frame = frames.emplace_back(Frame{&function, createLabel(), {}});
  frame.scopes.push_back(std::move(parameters));
  for (size_t i = 0; i < function.body.size() && !hasFaulted(); ++i) {
    statement = &function.body[i];
    switch (statement->kind) {
    case Statement::Open:
      openScope(std::span(function.body).subspan(i + 1));
      break;
    case Statement::Close:
      frame.scopes.pop_back();
      break;
    case Statement::Declaration:
      declare(function.variables[statement->variable]);
      break;
    case Statement::Label:
    case Statement::Targets:
      defineLabel();
      break;
    case Statement::Instruction:
      decodeInstruction();
      break;
    }
  }
  labelPositions[frame.returnLabel] = kernel.code.size();
  frames.pop_back();
}

/// Labels are visible throughout their scope, before their place too.
void Decoder::openScope(std::span<const Statement> rest) {
  Scope &scope = frames.back().scopes.emplace_back();
  int depth = 0;
  for (const Statement &next : rest) {
    depth += (next.kind == Statement::Open) - (next.kind == Statement::Close);
    if (depth < 0)
      return;
    if (depth == 0 && next.kind == Statement::Label)
      scope.symbols[next.name] = {Symbol::Label, createLabel()};
    if (depth == 0 && next.kind == Statement::Targets) {
      scope.symbols[next.name] = {Symbol::BranchTable,
                                  kernel.branchTables.size()};
      kernel.branchTables.emplace_back();
    }
  }
}

uint32_t Decoder::createLabel() {
  labelPositions.push_back(0);
  return labelPositions.size() - 1;
}

void Decoder::defineLabel() {
  Symbol symbol = lookUpSymbol(statement->name);
  if (symbol.kind == Symbol::Label)
    labelPositions[symbol.value] = kernel.code.size();
  else if (symbol.kind == Symbol::BranchTable)
    for (size_t i = 0; i < getOperandCount(); ++i)
      kernel.branchTables[symbol.value].push_back(getLabel(i));
  else
    refuse("the name is declared twice");
}

void Decoder::resolveLabels() {
  for (Instruction &instruction : kernel.code)
    if (instruction.flow == Flow::Branch)
      instruction.target = labelPositions[instruction.target];
  for (std::vector<uint32_t> &table : kernel.branchTables)
    for (uint32_t &target : table)
      target = labelPositions[target];
}

void Decoder::declare(const Variable &variable) {
  Scope &scope = frames.back().scopes.back();
  if (variable.registerCount)
    scope.registerRanges[variable.name] = &variable;
  else if (variable.space == Space::Register)
    scope.symbols[variable.name] = createRegister(variable);
  else if (variable.space == Space::Shared)
    scope.symbols[variable.name] = placeShared(variable);
  else if (variable.space == Space::Global)
    refuse("a global variable inside a function");
  else // The arguments of calls live in local memory too.
    scope.symbols[variable.name] = {Symbol::Memory,
                                    place(kernel.localBytes, variable),
                                    Space::Local, variable.bytes};
}

Decoder::Symbol Decoder::createRegister(const Variable &variable) {
  return {.kind = Symbol::Register,
          .value = createRow(),
          .isPredicate = variable.type.kind == Type::Predicate};
}

Decoder::Symbol Decoder::placeShared(const Variable &variable) {
  if (variable.bytes == 0)
    return {Symbol::Memory, kDynamicSharedOffset, Space::Shared};
  auto [entry, isNew] = sharedSymbols.try_emplace(&variable);
  if (isNew) {
    std::vector<Extent> &placed = kernel.sharedVariables;
    uint64_t used = placed.empty() ? kStaticSharedOffset
                                   : placed.back().offset + placed.back().size;
    // Aligned as declared and no better, like the worst that ptxas may do.
    used = ((used + 2 * kSharedGapBytes) & -kSharedGapBytes) + 1;
    placed.push_back({place(used, variable), variable.bytes});
    place(kernel.staticSharedBytes, variable);
    entry->second = {Symbol::Memory, placed.back().offset, Space::Shared,
                     variable.bytes};
  }
  return entry->second;
}

std::optional<Decoder::Symbol> Decoder::findInScopes(std::string_view name) {
  std::string_view prefix =
      name.substr(0, name.find_last_not_of("0123456789") + 1);
  uint64_t number = UINT64_MAX;
  std::from_chars(name.begin() + prefix.size(), name.end(), number);
  std::vector<Scope> &scopes = frames.back().scopes;
  for (auto scope = scopes.rbegin(); scope != scopes.rend(); ++scope) {
    if (auto found = scope->symbols.find(name); found != scope->symbols.end())
      return found->second;
    auto range = scope->registerRanges.find(prefix);
    if (range != scope->registerRanges.end() &&
        number < range->second->registerCount)
      return scope->symbols[name] = createRegister(*range->second);
  }
  return std::nullopt;
}

std::optional<Decoder::Symbol> Decoder::findInModule(std::string_view name) {
  for (auto [spelling, row] : kSpecialRegisters)
    if (spelling == name)
      return Symbol{Symbol::Register, row};
  if (name == "WARP_SZ")
    return Symbol{Symbol::Register, getConstant(kWarpSize)};
  if (auto found = globals.find(name); found != globals.end())
    return Symbol{Symbol::Memory, found->second, Space::Global};
  for (const Variable &variable : module.variables)
    if (variable.name == name && variable.space == Space::Shared)
      return placeShared(variable);
  return std::nullopt;
}

Decoder::Symbol Decoder::lookUpSymbol(std::string_view name) {
  std::optional<Symbol> symbol = findInScopes(name);
  if (!symbol)
    symbol = findInModule(name);
  if (!symbol)
    refuse(concat("'", name, "' is not a register, variable or label here"));
  return symbol.value_or(Symbol{Symbol::Register, SinkRow});
}

void Decoder::decodeInstruction() {
  modifiers.clear();
  std::string_view opcode =
      statement->name.substr(0, statement->name.find('.'));
  bool isFloat = false;
  for (std::string_view rest = statement->name.substr(opcode.size());
       !rest.empty();) {
    modifiers.push_back(rest.substr(1, rest.find('.', 1) - 1));
    rest.remove_prefix(modifiers.back().size() + 1);
  }
  if (!modifiers.empty())
    isFloat = parseType(modifiers.back()).value_or(Type()).isFloat();
  guard = statement->guard ? resolveResult(*statement->guard) : SinkRow;

  auto decode = findOpcode(opcode, isFloat);
  if (!decode)
    return refuse("the simulator has no such instruction");
  size_t first = kernel.code.size();
  decode(*this);
  if (first < kernel.code.size())
    kernel.code[first].beginsStatement = true;
  if (!modifiers.empty())
    refuse(concat("the modifier .", modifiers.front(), " is not simulated"));
}

bool Decoder::take(std::string_view modifier) {
  auto found = std::ranges::find(modifiers, modifier);
  if (found == modifiers.end())
    return false;
  modifiers.erase(found);
  return true;
}

int Decoder::takeOneOf(std::initializer_list<std::string_view> choices) {
  for (const std::string_view &choice : choices)
    if (take(choice))
      return &choice - choices.begin();
  return -1;
}

std::string_view Decoder::takeFirst(bool (*matches)(std::string_view)) {
  auto found = std::ranges::find_if(modifiers, matches);
  std::string_view modifier = found == modifiers.end() ? "" : *found;
  take(modifier);
  return modifier;
}

void Decoder::ignore(std::initializer_list<std::string_view> hints) {
  for (std::string_view hint : hints)
    take(hint);
}

Type Decoder::takeType() {
  for (std::string_view modifier : modifiers)
    if (std::optional<Type> type = parseType(modifier); type && take(modifier))
      return *type;
  refuse("it lacks a type that the simulator knows");
  return kBits32;
}

const Operand &Decoder::getOperand(size_t index) {
  static const Operand missing{Operand::Single, {Term{"_"}}};
  if (index < getOperandCount() && !statement->operands[index].terms.empty())
    return statement->operands[index];
  refuse("an operand is missing");
  return missing;
}

bool Decoder::isPredicate(size_t index) {
  const Term &term = getOperand(index).terms[0];
  return !term.isNumber() && lookUpSymbol(term.text).isPredicate;
}

Row Decoder::getConstant(uint64_t bits) {
  auto [entry, isNew] = kernel.constants.try_emplace(bits);
  if (isNew)
    entry->second = createRow();
  return entry->second;
}

Row Decoder::resolveSource(const Term &term, Type type, int64_t offset) {
  if (term.isNumber()) {
    std::optional<uint64_t> bits = evaluateNumber(term, type);
    if (!bits)
      refuse(concat("'", term.text, "' is not a number"));
    return getConstant(bits.value_or(0) + offset);
  }
  Symbol symbol = lookUpSymbol(term.text);
  if (symbol.kind == Symbol::Memory)
    return getConstant(symbol.value + offset);
  if (symbol.kind != Symbol::Register || term.minus || offset)
    refuse(concat("'", term.text, "' cannot be used in this way"));
  Row row = symbol.value;
  if (term.inverted)
    return compute(lift<bool, bool>([](bool value) { return !value; }), {row});
  return row;
}

Row Decoder::resolveResult(const Term &term) {
  Symbol symbol = lookUpSymbol(term.text);
  if (symbol.kind != Symbol::Register)
    refuse(concat("'", term.text, "' is not a register"));
  return symbol.value;
}

Row Decoder::getSource(size_t index, Type type) {
  const Operand &operand = getOperand(index);
  if (operand.terms.size() != 1 || operand.kind == Operand::Address)
    refuse(concat("operand ", index + 1, " should be one value"));
  return resolveSource(operand.terms[0], type, operand.offset);
}

Row Decoder::getResult(size_t index) {
  return resolveResult(getOperand(index).terms[0]);
}

Row Decoder::getSecondResult(size_t index) {
  const Operand &operand = getOperand(index);
  return operand.kind == Operand::Pair ? resolveResult(operand.terms[1])
                                       : SinkRow;
}

Decoder::Address Decoder::getAddress(size_t index) {
  const Operand &operand = getOperand(index);
  if (operand.kind != Operand::Address)
    refuse(concat("operand ", index + 1, " should be an address"));
  const Term &base = operand.terms[0];
  Address address{
      resolveSource(base, kBits64), operand.offset, Space::Generic, {}};
  if (!base.isNumber()) {
    Symbol symbol = lookUpSymbol(base.text);
    address.space = symbol.space;
    address.variable = {symbol.value, symbol.size};
  }
  return address;
}

uint32_t Decoder::getLabel(size_t index) {
  Symbol symbol = lookUpSymbol(getOperand(index).terms[0].text);
  if (symbol.kind != Symbol::Label)
    refuse(concat("operand ", index + 1, " should be a label"));
  return symbol.value;
}

uint32_t Decoder::getBranchTable(size_t index) {
  Symbol symbol = lookUpSymbol(getOperand(index).terms[0].text);
  if (symbol.kind != Symbol::BranchTable)
    refuse(concat("operand ", index + 1, " should be a list of targets"));
  return symbol.value;
}

Instruction &Decoder::emitFlow(Flow flow, uint32_t target) {
  return kernel.code.emplace_back(Instruction{
      .guard = guard,
      .guardInverted = statement->guard && statement->guard->inverted,
      .flow = flow,
      .target = target,
      .line = statement->line,
      .name = statement->name});
}

Instruction &Decoder::emit(Handler handler, std::initializer_list<Row> rows,
                           uint32_t mode) {
  if (!handler)
    refuse("the instruction is not simulated in this form");
  Instruction &instruction = emitFlow(Flow::Next);
  instruction.run = handler;
  instruction.mode = mode;
  std::ranges::copy(rows, instruction.rows.begin());
  return instruction;
}

Row Decoder::compute(Handler handler, std::initializer_list<Row> sources,
                     uint32_t mode) {
  Instruction &instruction = emit(handler, {createRow()}, mode);
  std::ranges::copy(sources, instruction.rows.begin() + 1);
  return instruction.rows[0];
}

void Decoder::emitReturn() {
  emitFlow(isInCall() ? Flow::Branch : Flow::Exit, frames.back().returnLabel);
}

void Decoder::bindArguments(const std::vector<Variable> &formals,
                            const Operand *actuals, Scope &scope) {
  if (formals.size() != (actuals ? actuals->terms.size() : 0))
    return refuse("the arguments do not match the function");
  for (size_t i = 0; i < formals.size(); ++i) {
    Symbol actual = lookUpSymbol(actuals->terms[i].text);
    if (actual.space != Space::Local || formals[i].space != Space::Param ||
        actual.size != formals[i].bytes)
      refuse("each argument must be a .param variable of the right size");
    scope.symbols[formals[i].name] = actual;
  }
}

/// The one function that the driver provides.
void Decoder::emitSetConditional(const Operand &arguments) {
  if (arguments.terms.size() != 2)
    return refuse("the arguments do not match the function");
  Symbol handle = lookUpSymbol(arguments.terms[0].text),
         value = lookUpSymbol(arguments.terms[1].text);
  if (handle.space != Space::Local || handle.size != 8 ||
      value.space != Space::Local || value.size != 4)
    return refuse("each argument must be a .param variable of the right size");
  auto set = [](Warp &warp, const Instruction &instruction, Mask lanes) {
    unsigned lane = std::countr_zero(lanes);
    auto read = [&](size_t row, auto &argument) {
      std::memcpy(static_cast<void *>(&argument),
                  warp.local + lane * warp.launch->kernel.localBytes +
                      *warp.getRow(instruction.rows[row]),
                  sizeof(argument));
    };
    const void *which = nullptr;
    uint32_t decision = 0;
    read(1, which);
    read(2, decision);
    if (auto *condition = lookUp<Condition>(which))
      condition->value = decision;
  };
  emit(set, {SinkRow, getConstant(handle.value), getConstant(value.value)});
}

void Decoder::emitCall() {
  const std::vector<Operand> &operands = statement->operands;
  size_t nameIndex = !operands.empty() && operands[0].kind == Operand::List;
  std::string_view name = getOperand(nameIndex).terms[0].text;
  auto callee =
      std::ranges::find(module.functions, name, &FunctionSyntax::name);
  if (callee == module.functions.end() && name == "cudaGraphSetConditional")
    return emitSetConditional(getOperand(1));
  if (callee == module.functions.end())
    return refuse(
        concat("'", name, "' is not a function defined in the module"));
  if (std::ranges::count(frames, &*callee, &Frame::function))
    return refuse(concat("'", name, "' is recursive"));

  Scope scope;
  bindArguments(callee->results, nameIndex ? operands.data() : nullptr, scope);
  bindArguments(callee->parameters,
                nameIndex + 1 < operands.size() ? &operands[nameIndex + 1]
                                                : nullptr,
                scope);
  uint32_t after = createLabel();
  if (guard != SinkRow)
    emitFlow(Flow::Branch, after).guardInverted ^= true;
  decodeBody(*callee, std::move(scope));
  labelPositions[after] = kernel.code.size();
}

Kernel decodeKernel(const ModuleSyntax &module, const FunctionSyntax &function,
                    const GlobalAddresses &globals) {
  Kernel kernel;
  kernel.syntax = &function;
  Decoder(module, globals, kernel).decodeEntry();
  return kernel;
}

} // namespace hloc::gpusim
