#include "compiler/codegen/program/GpuLaunch.h"
#include "ir/target/Thresholds.h"

#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

#include <numeric>

namespace hloc {

llvm::Value *GpuLaunch::readRegister(llvm::Intrinsic::ID id) {
  return nest.b.CreateZExt(nest.b.CreateIntrinsic(id, {}), nest.b.getInt64Ty());
}

int64_t GpuLaunch::chooseThreads(int64_t wanted) {
  if (!hasChosenThreads()) {
    shape.threads = wanted;
    thread = nest.bind(readRegister(llvm::Intrinsic::nvvm_read_ptx_sreg_tid_x),
                       {0, wanted - 1});
  }
  return shape.threads;
}

void GpuLaunch::withSharedMemory(function_ref<void()> body) {
  int64_t before = sharedInUse;
  body();
  sharedInUse = before;
}

void GpuLaunch::forEachBlock(const Size &count,
                             function_ref<void(IndexExpr)> body) {
  int64_t sharedBefore = sharedInUse;
  IndexExpr zero = nest.getConstant(0);
  if (sharing == Sharing::InTurn) {
    blocks = 1;
    if (count == 1)
      body(zero);
    else
      nest.loop(zero, nest.emit(count), [&](IndexExpr block) {
        body(block);
        if (sharedInUse != sharedBefore)
          synchronize();
      });
  } else {
    Lanes block(nest.b,
                readRegister(llvm::Intrinsic::nvvm_read_ptx_sreg_ctaid_x));
    block = block - nest.emit(nest.emit(std::exchange(blocks, blocks + count)));
    nest.branch(sharing == Sharing::OneKernel
                    ? block.wrap(nest.b.getTrue())
                    : block.isBelowUnsigned(nest.emit(nest.emit(count))),
                [&] { body(nest.bind(block, {0, count.getBound() - 1})); });
  }
  sharedInUse = sharedBefore;
}

void GpuLaunch::forEachInBlock(int64_t count,
                               function_ref<void(IndexExpr)> body) {
  if (count <= shape.threads)
    return nest.branch(nest.isWithin(thread, 0, count), [&] {
      body(nest.bind(nest.emit(thread), {0, count - 1}));
    });
  nest.loop(thread, nest.getConstant(count), shape.threads, {},
            [&](IndexExpr at, const Elements &) {
              body(at);
              return Elements();
            });
}

/// As unsigned integers, since a narrow float's NaN would not keep its bits.
static Memory asWords(Memory memory, int64_t bytes) {
  memory.size = memory.size * getElementBytes(memory.element) / bytes;
  memory.element = IntegerType::get(memory.element.getContext(), 8 * bytes,
                                    IntegerType::Unsigned);
  return memory;
}

void GpuLaunch::copy(const Memory &from, const Memory &to) {
  int64_t bytes = from.size * getElementBytes(from.element);
  if (bytes == 0)
    return;
  int64_t piece = std::gcd(bytes, kVectorBytes);
  int64_t word = std::min<int64_t>(piece, 4), width = piece / word;
  forEachInBlock(bytes / piece, [&](IndexExpr at) {
    IndexExpr offset = at * width + nest.createLanes(width);
    asWords(to, word).store(nest, offset,
                            asWords(from, word).loadInBounds(nest, offset));
  });
}

void GpuLaunch::synchronize() {
  LlvmBuilder &b = nest.b;
  if (shape.threads == kWarpSize)
    b.CreateIntrinsic(llvm::Intrinsic::nvvm_bar_warp_sync, {b.getInt32(~0U)});
  else
    b.CreateIntrinsic(llvm::Intrinsic::nvvm_barrier_cta_sync_aligned_all,
                      {b.getInt32(0)});
}

static llvm::GlobalVariable *declareShared(LlvmBuilder &b, int64_t bytes) {
  auto *type = llvm::ArrayType::get(b.getInt8Ty(), bytes);
  auto *global = new llvm::GlobalVariable(
      *b.GetInsertBlock()->getModule(), type, /*isConstant=*/false,
      llvm::GlobalValue::InternalLinkage, llvm::UndefValue::get(type),
      "shared_memory", nullptr, llvm::GlobalValue::NotThreadLocal,
      llvm::NVPTXAS::ADDRESS_SPACE_SHARED);
  global->setAlignment(llvm::Align(kVectorBytes));
  return global;
}

/// All kernels share the name, and each launch gives the size.
static llvm::Constant *declareDynamicShared(LlvmBuilder &b) {
  constexpr StringLiteral kName = "dynamic_shared_memory";
  return b.GetInsertBlock()->getModule()->getOrInsertGlobal(
      kName, b.getInt8Ty(), [&] {
        llvm::GlobalVariable *global = declareShared(b, 0);
        global->setName(kName);
        global->setInitializer(nullptr);
        global->setLinkage(llvm::GlobalValue::ExternalLinkage);
        return global;
      });
}

llvm::Value *GpuLaunch::allocate(int64_t bytes) {
  if (!shared)
    shared = declareShared(nest.b, 0);
  int64_t offset = sharedInUse;
  sharedInUse += llvm::alignTo(bytes, kVectorBytes);
  sharedBytes = std::max(sharedBytes, sharedInUse);
  return nest.b.CreatePtrAdd(shared, nest.b.getInt64(offset));
}

Memory GpuLaunch::allocate(Type element, int64_t size) {
  return {allocate(size * getElementBytes(element)), element, size,
          kVectorBytes};
}

bool GpuLaunch::hasRoom(int64_t bytes) const {
  return sharedInUse + bytes <= kOptionalSharedBytes;
}

LaunchShape GpuLaunch::finish(SizeTable &table) {
  nest.finish();
  shape.blocks = std::max<int64_t>(blocks.getBound(), 1);
  if (!blocks.isFixed())
    shape.blocksRow = table.add(blocks, std::mem_fn(&SizeAtom::position));
  if (sharedBytes > kSharedBytes)
    shape.dynamicSharedBytes = sharedBytes;
  if (shared) {
    shared->replaceAllUsesWith(
        shape.dynamicSharedBytes
            ? declareDynamicShared(nest.b)
            : declareShared(nest.b, std::max<int64_t>(sharedBytes, 1)));
    shared->eraseFromParent();
  }
  return shape;
}

} // namespace hloc
