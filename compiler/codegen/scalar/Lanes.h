// An LLVM value, scalar or vector, with operators, so that formulas read as
// formulas. Integers are signed unless a method says otherwise.
//
// C++ leaves the order in which operands are evaluated open, so the order of
// the instructions, though not their meaning, depends on hloc's own compiler.

#ifndef HLOC_COMPILER_CODEGEN_SCALAR_LANES_H
#define HLOC_COMPILER_CODEGEN_SCALAR_LANES_H

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace hloc {

using LlvmBuilder = llvm::IRBuilder<>;

inline unsigned getWidth(llvm::Value *value) {
  auto *vector = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
  return vector ? vector->getNumElements() : 1;
}

/// One lane is a scalar, never a vector of one.
inline llvm::Type *getLanesType(llvm::Type *scalar, unsigned width) {
  return width == 1 ? scalar : llvm::FixedVectorType::get(scalar, width);
}

inline llvm::Value *splatTo(LlvmBuilder &b, llvm::Value *value,
                            unsigned width) {
  return getWidth(value) == width ? value : b.CreateVectorSplat(width, value);
}

inline llvm::Value *getLane(LlvmBuilder &b, llvm::Value *value, unsigned lane) {
  return getWidth(value) == 1 ? value : b.CreateExtractElement(value, lane);
}

/// The vector of `make(lane)` for each lane.
inline llvm::Value *
buildLanes(LlvmBuilder &b, unsigned width,
           llvm::function_ref<llvm::Value *(unsigned)> make) {
  llvm::Value *first = make(0);
  if (width == 1)
    return first;
  llvm::Value *vector = b.CreateInsertElement(
      getLanesType(first->getType(), width), first, uint64_t{0});
  for (unsigned lane = 1; lane < width; ++lane)
    vector = b.CreateInsertElement(vector, make(lane), lane);
  return vector;
}

class Lanes {
public:
  Lanes(LlvmBuilder &builder, llvm::Value *value) : b(&builder), value(value) {}
  operator llvm::Value *() const { return value; }

  LlvmBuilder &getBuilder() const { return *b; }
  llvm::Type *getType() const { return value->getType(); }
  unsigned getBits() const { return getType()->getScalarSizeInBits(); }
  bool isFloat() const { return getType()->isFPOrFPVectorTy(); }
  bool isOnGpu() const {
    return b->GetInsertBlock()->getModule()->getTargetTriple().isNVPTX();
  }
  /// As many lanes, of another scalar type.
  llvm::Type *as(llvm::Type *scalar) const {
    return getType()->getWithNewType(scalar);
  }

  Lanes wrap(llvm::Value *other) const { return {*b, other}; }
  Lanes like(Lanes other) const { return other; }
  Lanes like(double constant) const {
    return wrap(llvm::ConstantFP::get(getType(), constant));
  }
  Lanes like(const llvm::APInt &constant) const {
    return wrap(
        llvm::ConstantInt::get(getType(), constant.sextOrTrunc(getBits())));
  }
  template <std::integral Integer>
  Lanes like(Integer constant) const {
    return isFloat() ? like(double(constant))
                     : like(llvm::APInt(64, uint64_t(constant)));
  }

#define HLOC_LANES_OPERATOR(name, ifFloat, ifInteger)                          \
  template <typename Other>                                                    \
  Lanes name(Other other) const {                                              \
    llvm::Value *rhs = like(other);                                            \
    return wrap(isFloat() ? b->ifFloat(value, rhs)                             \
                          : b->ifInteger(value, rhs));                         \
  }
  HLOC_LANES_OPERATOR(operator+, CreateFAdd, CreateAdd)
  HLOC_LANES_OPERATOR(operator-, CreateFSub, CreateSub)
  HLOC_LANES_OPERATOR(operator*, CreateFMul, CreateMul)
  HLOC_LANES_OPERATOR(operator/, CreateFDiv, CreateSDiv)
  HLOC_LANES_OPERATOR(operator<, CreateFCmpOLT, CreateICmpSLT)
  HLOC_LANES_OPERATOR(operator<=, CreateFCmpOLE, CreateICmpSLE)
  HLOC_LANES_OPERATOR(operator>, CreateFCmpOGT, CreateICmpSGT)
  HLOC_LANES_OPERATOR(operator>=, CreateFCmpOGE, CreateICmpSGE)
  HLOC_LANES_OPERATOR(equals, CreateFCmpOEQ, CreateICmpEQ)
  HLOC_LANES_OPERATOR(differs, CreateFCmpUNE, CreateICmpNE)
#undef HLOC_LANES_OPERATOR

#define HLOC_LANES_BITS(name, create)                                          \
  template <typename Other>                                                    \
  Lanes name(Other other) const {                                              \
    return wrap(b->create(value, like(other).value));                          \
  }
  HLOC_LANES_BITS(operator&, CreateAnd)
  HLOC_LANES_BITS(operator|, CreateOr)
  HLOC_LANES_BITS(operator^, CreateXor)
  HLOC_LANES_BITS(operator<<, CreateShl)
  HLOC_LANES_BITS(operator>>, CreateAShr)
  HLOC_LANES_BITS(shiftInZeros, CreateLShr)
  HLOC_LANES_BITS(isBelowUnsigned, CreateICmpULT)
#undef HLOC_LANES_BITS

  Lanes operator-() const {
    return wrap(isFloat() ? b->CreateFNeg(value) : b->CreateNeg(value));
  }
  Lanes operator~() const { return wrap(b->CreateNot(value)); }

  template <typename... Others>
  Lanes call(llvm::Intrinsic::ID intrinsic, Others... others) const {
    return wrap(b->CreateIntrinsic(intrinsic, {getType()},
                                   {value, like(others).value...}));
  }
  Lanes abs() const { return call(llvm::Intrinsic::fabs); }
  Lanes isNan() const { return wrap(b->CreateFCmpUNO(value, value)); }
  /// this * factor + addend, rounded once if the processor can.
  template <typename Factor, typename Addend>
  Lanes timesPlus(Factor factor, Addend addend) const {
    return call(llvm::Intrinsic::fmuladd, factor, addend);
  }
  /// `replacement` where `condition` holds.
  template <typename Other>
  Lanes unless(Lanes condition, Other replacement) const {
    return wrap(b->CreateSelect(condition, like(replacement), value));
  }

  Lanes toBits() const {
    return wrap(b->CreateBitCast(value, as(b->getIntNTy(getBits()))));
  }
  /// Of 32 or 64 bits.
  Lanes bitsToFloat() const {
    return wrap(b->CreateBitCast(
        value, as(getBits() == 32 ? b->getFloatTy() : b->getDoubleTy())));
  }
  Lanes resize(unsigned bits, bool isSigned) const {
    return wrap(b->CreateIntCast(value, as(b->getIntNTy(bits)), isSigned));
  }
  Lanes castFloat(llvm::Type *scalar) const {
    return wrap(b->CreateFPCast(value, as(scalar)));
  }

private:
  LlvmBuilder *b;
  llvm::Value *value;
};

inline Lanes splatTo(LlvmBuilder &b, Lanes lanes, unsigned width) {
  return lanes.wrap(splatTo(b, static_cast<llvm::Value *>(lanes), width));
}

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_SCALAR_LANES_H
