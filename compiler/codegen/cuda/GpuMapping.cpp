#include "compiler/codegen/cuda/GpuMapping.h"

#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

#include <numeric>

namespace hloc {

namespace intrinsic = llvm::Intrinsic;

constexpr int64_t kWarpSize = 32;
constexpr int64_t kBlockSize = 256;
/// The widest load, in bytes.
constexpr int64_t kVectorBytes = 16;
/// Fewer elements than this are better off with a thread each.
constexpr int64_t kMinVectorisedElements = 1024;
/// Longer rows get a whole block.
constexpr int64_t kMaxWarpRow = 1024;

int64_t GpuMapping::getWidth(const Workload &work, int64_t) const {
  return kVectorBytes / work.elementBytes;
}

/// Threads have no tail, so the width must divide the size.
static int64_t fitWidth(int64_t size, int64_t width) {
  return std::gcd(size, width);
}

void GpuMapping::forEachGroup(int64_t count,
                              function_ref<void(IndexExpr)> body) {
  LlvmBuilder &b = nest.b;
  shape.threads = std::min<int64_t>(llvm::alignTo(count * groupSize, kWarpSize),
                                    kBlockSize);
  shape.blocks = llvm::divideCeilSigned(count * groupSize, shape.threads);
  auto readRegister = [&](intrinsic::ID id, int64_t limit) {
    return nest.bind(b.CreateZExt(b.CreateIntrinsic(id, {}), b.getInt64Ty()),
                     {0, limit - 1});
  };
  IndexExpr thread =
      readRegister(intrinsic::nvvm_read_ptx_sreg_tid_x, shape.threads);
  IndexExpr block =
      readRegister(intrinsic::nvvm_read_ptx_sreg_ctaid_x, shape.blocks);
  member = thread.mod(groupSize);
  IndexExpr group = (block * shape.threads + thread).floorDiv(groupSize);
  // A group leaves or stays as one, so shuffles and barriers miss no thread.
  nest.branch(nest.isWithin(group, 0, count),
              [&] { body(nest.bind(nest.emit(group), {0, count - 1})); });
}

void GpuMapping::forEachElement(ArrayRef<int64_t> domain, int64_t width,
                                const Workload &,
                                function_ref<void(Index)> body) {
  width = product(domain) < kMinVectorisedElements
              ? 1
              : fitWidth(domain.back(), width);
  Shape vectors(domain);
  vectors.back() /= width;
  forEachGroup(product(vectors), [&](IndexExpr thread) {
    Index index = delinearize(thread, vectors);
    index.back() = index.back() * width + nest.createLanes(width);
    body(index);
  });
}

void GpuMapping::forEachRow(int64_t rows, int64_t length, const Workload &,
                            function_ref<void(IndexExpr)> body) {
  groupSize = length <= kMaxWarpRow ? kWarpSize : kBlockSize;
  forEachGroup(rows, body);
}

int64_t GpuMapping::getRowWidth(int64_t size, int64_t width) const {
  return size < width * kWarpSize ? 1 : fitWidth(size, width);
}

Elements GpuMapping::forEachInRow(int64_t size, int64_t width, Elements carried,
                                  LoopNest::LoopBody body) {
  return nest.loop(member, nest.getConstant(size / width), groupSize, carried,
                   [&](IndexExpr step, Elements values) {
                     return body(step * width + nest.createLanes(width),
                                 std::move(values));
                   });
}

void GpuMapping::synchronize() {
  LlvmBuilder &b = nest.b;
  if (groupSize == kWarpSize)
    b.CreateIntrinsic(intrinsic::nvvm_bar_warp_sync, {b.getInt32(~0U)});
  else
    b.CreateIntrinsic(intrinsic::nvvm_barrier_cta_sync_aligned_all,
                      {b.getInt32(0)});
}

llvm::Value *GpuMapping::shuffleXor(llvm::Value *value, int mask) {
  LlvmBuilder &b = nest.b;
  Lanes bits = Lanes(b, value).toBits();
  auto shuffleWord = [&](Lanes word) {
    return word
        .wrap(b.CreateIntrinsic(intrinsic::nvvm_shfl_sync_bfly_i32,
                                {b.getInt32(~0U), word.resize(32, false),
                                 b.getInt32(mask), b.getInt32(kWarpSize - 1)}))
        .resize(word.getBits(), false);
  };
  Lanes result = shuffleWord(bits);
  if (bits.getBits() == 64)
    result = result | (shuffleWord(bits.shiftInZeros(32)) << 32);
  return b.CreateBitCast(result, value->getType());
}

Elements GpuMapping::combineThreads(Elements partial, Combine combine) {
  for (int mask = kWarpSize / 2; mask > 0; mask /= 2)
    partial =
        combine(partial, llvm::map_to_vector<2>(partial, [&](Element element) {
                  return element.map([&](llvm::Value *part) {
                    return shuffleXor(part, mask);
                  });
                }));
  return groupSize == kWarpSize ? partial : combineWarps(partial, combine);
}

/// Each reduction has shared memory of its own and runs once in a block, so one
/// barrier is enough.
Elements GpuMapping::combineWarps(const Elements &partial, Combine combine) {
  LlvmBuilder &b = nest.b;
  int64_t warps = groupSize / kWarpSize;
  DenseMap<llvm::Value *, llvm::Value *> arrays;
  auto getSlot = [&](llvm::Value *part, llvm::Value *warp) {
    // Room and alignment for any part.
    auto *type = llvm::ArrayType::get(b.getInt64Ty(), warps);
    llvm::Value *&array = arrays[part];
    if (!array)
      array = new llvm::GlobalVariable(
          *b.GetInsertBlock()->getModule(), type, /*isConstant=*/false,
          llvm::GlobalValue::InternalLinkage, llvm::UndefValue::get(type),
          "partial_results", nullptr, llvm::GlobalValue::NotThreadLocal,
          llvm::NVPTXAS::ADDRESS_SPACE_SHARED);
    return b.CreateGEP(b.getInt64Ty(), array, warp);
  };

  nest.branch(nest.isWithin(member.mod(kWarpSize), 0, 1), [&] {
    llvm::Value *warp = nest.emit(member.floorDiv(kWarpSize));
    for (Element element : partial)
      element.map([&](llvm::Value *part) -> llvm::Value * {
        return b.CreateStore(part, getSlot(part, warp));
      });
  });
  synchronize();
  auto loadWarp = [&](int64_t warp) {
    return llvm::map_to_vector<2>(partial, [&](Element element) {
      return element.map([&](llvm::Value *part) -> llvm::Value * {
        return b.CreateLoad(part->getType(), getSlot(part, b.getInt64(warp)));
      });
    });
  };
  Elements result = loadWarp(0);
  for (int64_t warp = 1; warp < warps; ++warp)
    result = combine(result, loadWarp(warp));
  return result;
}

} // namespace hloc
