#include "compiler/import/raise/SolverCall.h"
#include "compiler/import/raise/CallOptions.h"
#include "ir/hloc/Solvers.h"
#include "ir/stablehlo/Checks.h"

#include "llvm/Support/Endian.h"

namespace hloc {

bool SolverCall::isLegacy() const {
  StringRef target = op.getCallTargetName();
  return !target.ends_with("_ffi") && !target.starts_with("cuhybrid");
}

bool SolverCall::isForLapack() const {
  return !op.getCallTargetName().starts_with("cu");
}

void SolverCall::require(bool condition, const Twine &need) {
  if (!condition && !std::exchange(failed, true))
    emitMalformed(op) << "needs " << need;
}

Value SolverCall::getFromEnd(unsigned place) {
  return op.getOperand(op.getNumOperands() - place);
}

char SolverCall::getLetter(StringRef name, StringRef allowed) {
  auto code = dyn_cast_if_present<IntegerAttr>(getOption(op, name));
  char letter = code ? char(code.getValue().getLimitedValue(127)) : '\0';
  require(allowed.contains(letter),
          "the option '" + name + "', one of the letters " + allowed);
  return letter;
}

int64_t SolverCall::getInteger(StringRef name) {
  auto number = dyn_cast_if_present<IntegerAttr>(getOption(op, name));
  require(bool(number), "the integer option '" + name + "'");
  return number ? number.getValue().getLimitedValue(INT32_MAX) : 0;
}

bool SolverCall::getBoolean(StringRef name) {
  auto flag = dyn_cast_if_present<BoolAttr>(getOption(op, name));
  require(bool(flag), "the boolean option '" + name + "'");
  return flag && flag.getValue();
}

int64_t SolverCall::getScalar(unsigned operand) {
  Value scalar = op.getOperand(operand);
  std::optional<Shape> values;
  if (elementOf(scalar).isInteger() && sizeOf(scalar) == 1)
    values = getConstantIntegers(scalar);
  require(values.has_value(),
          "a constant integer for operand " + Twine(operand));
  return values ? values->front() : 0;
}

uint32_t SolverCall::getField(unsigned index) {
  auto bytes = op->getAttrOfType<StringAttr>("backend_config");
  size_t offset = index * sizeof(uint32_t);
  require(bytes && bytes.size() >= offset + sizeof(uint32_t),
          "its descriptor in 'backend_config'");
  return failed ? 0 : llvm::support::endian::read32le(bytes.data() + offset);
}

bool SolverCall::isLower(unsigned operand) {
  if (isForLapack())
    return isLegacy() ? getScalar(operand) : getLetter("uplo", "LU") == 'L';
  if (!isLegacy())
    return getBoolean("lower");
  // A cublasFillMode_t, where 0 is lower.
  return getField(1) == 0;
}

Replacement SolverCall::solve(Routine routine, ValueRange inputs, int64_t first,
                              int64_t second) {
  if (failed)
    return {};
  FailureOr<SmallVector<Type>> types =
      inferSolverResults(b.loc, routine, inputs, {first, second});
  failed = mlir::failed(types);
  if (failed)
    return {};
  if (sizeOf(inputs[0]) != 0)
    return b.create<SolverOp>(*types, inputs, routine, Shape{first, second})
        .getResults();
  return llvm::map_to_vector<2>(*types, [&](Type type) {
    auto tensor = cast<RankedTensorType>(type);
    return b.splat(tensor.getShape(), tensor.getElementType(), 0);
  });
}

FailureOr<Replacement> SolverCall::finish(Replacement values) {
  while (values.size() > op.getNumResults() && !values.back())
    values.pop_back();
  require(values.size() <= op.getNumResults(),
          Twine(values.size()) + " results");
  if (failed)
    return failure();
  values.resize(op.getNumResults());
  for (auto [value, result] : llvm::zip(values, op.getResults())) {
    if (!value)
      value = b.splatLike(result, 0);
    if (value.getType() != result.getType())
      return emitMalformed(op)
             << "must give " << value.getType() << " as result "
             << result.getResultNumber() << ", not " << result.getType();
  }
  return values;
}

} // namespace hloc
