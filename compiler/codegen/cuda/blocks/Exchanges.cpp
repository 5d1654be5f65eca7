#include "compiler/codegen/cuda/blocks/Exchanges.h"
#include "ir/target/Hardware.h"

#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/NVPTXAddrSpace.h"

namespace hloc {

namespace intrinsic = llvm::Intrinsic;

Elements mapScalars(LlvmBuilder &b, const Elements &elements,
                    function_ref<llvm::Value *(llvm::Value *)> transform) {
  return llvm::map_to_vector<2>(elements, [&](Element element) {
    return element.map([&](llvm::Value *part) {
      return buildLanes(b, getWidth(part), [&](unsigned lane) {
        return transform(getLane(b, part, lane));
      });
    });
  });
}

Elements mapWords(LlvmBuilder &b, const Elements &elements,
                  function_ref<llvm::Value *(Lanes)> transform) {
  return mapScalars(b, elements, [&](llvm::Value *scalar) {
    Lanes bits = Lanes(b, scalar).toBits();
    auto mapWord = [&](Lanes word) {
      return word.wrap(transform(word.resize(32, false)))
          .resize(word.getBits(), false);
    };
    Lanes result = mapWord(bits);
    if (bits.getBits() == 64)
      result = result | (mapWord(bits.shiftInZeros(32)) << 32);
    return b.CreateBitCast(result, scalar->getType());
  });
}

static llvm::Value *getMembers(LlvmBuilder &b, llvm::Value *mask = nullptr) {
  return mask ? mask : b.getInt32(~0U);
}

Elements shuffle(LlvmBuilder &b, const Elements &elements, Shuffle kind,
                 llvm::Value *operand, llvm::Value *mask) {
  intrinsic::ID id = kind == Shuffle::Up    ? intrinsic::nvvm_shfl_sync_up_i32
                     : kind == Shuffle::Xor ? intrinsic::nvvm_shfl_sync_bfly_i32
                                            : intrinsic::nvvm_shfl_sync_idx_i32;
  // The last thread that can be reached.
  llvm::Value *limit = b.getInt32(kind == Shuffle::Up ? 0 : kWarpSize - 1);
  return mapWords(b, elements, [&](Lanes word) {
    return b.CreateIntrinsic(id, {getMembers(b, mask), word, operand, limit});
  });
}

void synchronizeWarp(LlvmBuilder &b, llvm::Value *mask) {
  b.CreateIntrinsic(intrinsic::nvvm_bar_warp_sync, {getMembers(b, mask)});
}

Lanes vote(Lanes condition) {
  LlvmBuilder &b = condition.getBuilder();
  return condition.wrap(b.CreateIntrinsic(intrinsic::nvvm_vote_ballot_sync,
                                          {getMembers(b), condition}));
}

Lanes countEarlierVotes(Lanes votes) {
  Lanes earlier = votes.wrap(votes.getBuilder().CreateIntrinsic(
      intrinsic::nvvm_read_ptx_sreg_lanemask_lt, {}));
  return (votes & earlier).call(intrinsic::ctpop);
}

Exchange::Exchange(GpuLaunch &launch, const Elements &like, int64_t slots)
    : launch(launch), like(like) {
  mapScalars(launch.nest.b, like, [&](llvm::Value *scalar) {
    arrays.push_back(launch.allocate(
        slots * llvm::divideCeil(scalar->getType()->getScalarSizeInBits(), 8)));
    return scalar;
  });
}

void Exchange::put(llvm::Value *isWriter, IndexExpr slot,
                   const Elements &elements) {
  LoopNest &nest = launch.nest;
  nest.branch(isWriter, [&] {
    size_t next = 0;
    mapScalars(nest.b, elements, [&](llvm::Value *scalar) {
      nest.b.CreateStore(scalar,
                         nest.b.CreateGEP(scalar->getType(), arrays[next++],
                                          {nest.emit(slot)}));
      return scalar;
    });
  });
  launch.synchronize();
}

Elements Exchange::get(IndexExpr slot) {
  LlvmBuilder &b = launch.nest.b;
  size_t next = 0;
  return mapScalars(b, like, [&](llvm::Value *scalar) {
    llvm::Type *type = scalar->getType();
    return b.CreateLoad(
        type, b.CreateGEP(type, arrays[next++], {launch.nest.emit(slot)}));
  });
}

/// What the last thread of each warp has counts for it.
Lanes sumEarlierWarps(GpuLaunch &launch, Lanes ofWarp) {
  LoopNest &nest = launch.nest;
  IndexExpr thread = launch.getThread(), warp = thread.floorDiv(kWarpSize);
  int64_t warps = warp.getRange().max + 1;
  Exchange totals(launch, {ofWarp}, warps);
  totals.put(nest.isWithin(thread.mod(kWarpSize), kWarpSize - 1, kWarpSize),
             warp, {ofWarp});
  Lanes sum = ofWarp.like(0);
  for (int64_t other = 0; other + 1 < warps; ++other) {
    Lanes total = sum.wrap(totals.get(nest.getConstant(other))[0].value);
    sum = sum + total.unless(nest.isWithin(warp, 0, other + 1), 0);
  }
  return sum;
}

Lanes sumEarlierThreads(GpuLaunch &launch, Lanes own) {
  LoopNest &nest = launch.nest;
  IndexExpr lane = launch.getThread().mod(kWarpSize);
  Lanes sum = own;
  for (int64_t gap = 1; gap < kWarpSize; gap *= 2) {
    Lanes below = own.wrap(
        shuffle(nest.b, {sum}, Shuffle::Up, nest.b.getInt32(gap))[0].value);
    sum = sum + below.unless(nest.isWithin(lane, 0, gap), 0);
  }
  return sumEarlierWarps(launch, sum) + sum - own;
}

namespace {
struct Word {
  Word(LoopNest &nest, const Memory &memory, IndexExpr offset)
      : type(getMemoryType(nest.b, memory.element)),
        address(nest.b.CreateGEP(type, memory.address, {nest.emit(offset)})),
        alignment(getElementBytes(memory.element)),
        scope(nest.b.getContext().getOrInsertSyncScopeID(
            address->getType()->getPointerAddressSpace() ==
                    llvm::NVPTXAS::ADDRESS_SPACE_SHARED
                ? "block"
                : "device")) {}

  llvm::Type *type;
  llvm::Value *address;
  llvm::Align alignment;
  llvm::SyncScope::ID scope;
};
} // namespace

constexpr llvm::AtomicOrdering kRelaxed = llvm::AtomicOrdering::Monotonic;

Lanes updateAtomically(LoopNest &nest, const Memory &memory, IndexExpr offset,
                       llvm::AtomicRMWInst::BinOp op, llvm::Value *operand) {
  Word word(nest, memory, offset);
  return {nest.b, nest.b.CreateAtomicRMW(op, word.address, operand,
                                         word.alignment, kRelaxed, word.scope)};
}

void publish(LoopNest &nest, const Memory &memory, IndexExpr offset,
             llvm::Value *value) {
  Word word(nest, memory, offset);
  nest.b.CreateAlignedStore(value, word.address, word.alignment)
      ->setAtomic(kRelaxed, word.scope);
}

Lanes awaitWord(LoopNest &nest, const Memory &memory, IndexExpr offset) {
  LlvmBuilder &b = nest.b;
  Word word(nest, memory, offset);
  llvm::LoadInst *seen = nullptr;
  nest.loopWhile(
      {},
      [&](const Elements &) -> llvm::Value * {
        seen = b.CreateAlignedLoad(word.type, word.address, word.alignment);
        seen->setAtomic(kRelaxed, word.scope);
        return Lanes(b, seen).equals(0);
      },
      [](const Elements &) { return Elements(); });
  return {b, seen};
}

IndexExpr takeTicket(GpuLaunch &launch, const Memory &memory, IndexExpr counter,
                     int64_t count) {
  LoopNest &nest = launch.nest;
  Lanes zero(nest.b, getZero(nest.b, memory.element).value);
  Lanes isFirst = nest.isWithin(launch.getThread(), 0, 1);
  Elements ticket = nest.branch(isFirst, {zero}, [&] {
    return Elements{updateAtomically(nest, memory, counter,
                                     llvm::AtomicRMWInst::Add, zero.like(1))};
  });
  Exchange shared(launch, ticket, 1);
  shared.put(isFirst, nest.getConstant(0), ticket);
  return nest.bind(
      zero.wrap(shared.get(nest.getConstant(0))[0].value).resize(64, true),
      {0, count - 1});
}

} // namespace hloc
