#include "compiler/codegen/scalar/GpuHalves.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

namespace hloc {

using llvm::APFloat;
using namespace llvm::PatternMatch;

/// Marks the select that puts a payload back into a widened f16.
constexpr llvm::StringLiteral kRestoresPayload = "hloc.restores_payload";

static bool isHalfOnGpu(Lanes lanes, const llvm::fltSemantics &format) {
  return (&format == &APFloat::IEEEhalf() || &format == &APFloat::BFloat()) &&
         !llvm::isa<llvm::Constant>(static_cast<llvm::Value *>(lanes)) &&
         lanes.isOnGpu();
}

static bool isArithmetic(llvm::Value *value) {
  return match(value, m_BinOp()) || match(value, m_SIToFP(m_Value())) ||
         match(value, m_UIToFP(m_Value())) ||
         match(value, m_Intrinsic<llvm::Intrinsic::fmuladd>()) ||
         match(value, m_Intrinsic<llvm::Intrinsic::fma>());
}

/// The result of `cvt` in a widened f16, or null.
static llvm::Value *findWithoutPayload(llvm::Value *value) {
  auto *select = llvm::dyn_cast<llvm::SelectInst>(value);
  return select && select->hasMetadata(kRestoresPayload)
             ? select->getFalseValue()
             : nullptr;
}

/// The 16 bits that `value` was decoded from, or null.
static llvm::Value *findSource(llvm::Value *value, bool isBrain) {
  llvm::Value *bits = nullptr;
  if (isBrain)
    return match(value,
                 m_BitCast(m_Shl(m_ZExt(m_Value(bits)), m_SpecificInt(16)))) &&
                   bits->getType()->isIntOrIntVectorTy(16)
               ? bits
               : nullptr;
  llvm::Value *widened = findWithoutPayload(value);
  return widened && match(widened, m_FPExt(m_BitCast(m_Value(bits)))) ? bits
                                                                      : nullptr;
}

std::optional<Lanes> tryDecodeOnGpu(Lanes bits,
                                    const llvm::fltSemantics &format) {
  if (!isHalfOnGpu(bits, format))
    return std::nullopt;
  LlvmBuilder &b = bits.getBuilder();
  bits = bits.resize(16, /*isSigned=*/false);
  if (&format == &APFloat::BFloat())
    return (bits.resize(32, /*isSigned=*/false) << 16).bitsToFloat();
  Lanes widened = bits.wrap(b.CreateBitCast(bits, bits.as(b.getHalfTy())))
                      .castFloat(b.getFloatTy());
  Lanes nan = (bits.resize(32, /*isSigned=*/true) << 13) | 0x7f800000;
  llvm::Value *result = widened.unless(widened.isNan(), nan.bitsToFloat());
  llvm::cast<llvm::Instruction>(result)->setMetadata(
      kRestoresPayload, llvm::MDNode::get(b.getContext(), {}));
  return bits.wrap(result);
}

std::optional<Lanes> tryEncodeOnGpu(Lanes value,
                                    const llvm::fltSemantics &format) {
  if (!isHalfOnGpu(value, format) || value.getBits() != 32)
    return std::nullopt;
  bool isBrain = &format == &APFloat::BFloat();
  if (llvm::Value *source = findSource(value, isBrain))
    return value.wrap(source).resize(32, /*isSigned=*/false);
  Lanes rounded = value
                      .castFloat(llvm::Type::getFloatingPointTy(
                          value.getBuilder().getContext(), format))
                      .toBits()
                      .resize(32, /*isSigned=*/false);
  if (isArithmetic(value))
    return rounded;
  int payloadBits = isBrain ? 7 : 10;
  Lanes nan = value.toBits().shiftInZeros(16);
  if (!isBrain)
    nan = (nan & 0xfc00) | (value.toBits().shiftInZeros(13) & 0x3ff);
  // With no payload left, it would be an infinity.
  nan = nan.unless((nan & ((1 << payloadBits) - 1)).equals(0),
                   nan | (1 << (payloadBits - 1)));
  return rounded.unless(value.isNan(), nan);
}

void skipUnusedNanPayloads(llvm::Function &kernel) {
  for (llvm::Instruction &user : llvm::instructions(kernel))
    if (isArithmetic(&user) || llvm::isa<llvm::FCmpInst>(user))
      for (llvm::Use &operand : user.operands())
        if (llvm::Value *widened = findWithoutPayload(operand))
          operand.set(widened);
}

} // namespace hloc
