#include "compiler/explain/PredictCounts.h"
#include "ir/target/Hardware.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/ProfDataUtils.h"
#include "llvm/Support/NVPTXAddrSpace.h"

namespace hloc {

constexpr int64_t kSampledBlocks = 16;
/// For all of a kernel's samples. A thread that is cut short counts for less
/// than it does, which keeps the bound a lower one.
constexpr int64_t kMaxVisits = 1 << 20;

static double countLanes(llvm::Type *type) {
  auto *vector = dyn_cast<llvm::FixedVectorType>(type);
  return vector ? vector->getNumElements() : 1;
}

/// From a name such as llvm.nvvm.mma.m16n8k16.row.col.bf16.
static void countMma(StringRef name, KernelCounts &counts) {
  double products = 1;
  int64_t side = 0;
  for (StringRef letter : {"m", "n", "k"})
    if (name.consume_front(letter) && !name.consumeInteger(10, side))
      products *= double(side);
  counts.mma[name.contains("s8") || name.contains("u8") ? 0
             : name.contains("tf32")                    ? 2
             : name.contains("f64")                     ? 3
                                                        : 1] += products;
}

/// For one thread, in about the instructions of PTX.
static void count(llvm::Instruction &one, KernelCounts &counts) {
  if (isa<llvm::PHINode, llvm::BitCastInst, llvm::FreezeInst,
          llvm::ExtractElementInst, llvm::InsertElementInst,
          llvm::ShuffleVectorInst, llvm::ExtractValueInst>(one))
    return;
  if (isa<llvm::LoadInst, llvm::StoreInst>(one)) {
    double bytes = double(
        one.getDataLayout().getTypeStoreSize(llvm::getLoadStoreType(&one)));
    counts.longestThread += std::ceil(bytes / kVectorBytes);
    if (llvm::getLoadStoreAddressSpace(&one) ==
        llvm::NVPTXAS::ADDRESS_SPACE_GLOBAL)
      counts.globalBytes += bytes;
    return;
  }
  counts.longestThread += countLanes(one.getType());
  auto *intrinsic = dyn_cast<llvm::IntrinsicInst>(&one);
  StringRef name = intrinsic ? intrinsic->getCalledFunction()->getName() : "";
  int64_t copied = 0;
  if (name.consume_front("llvm.nvvm.mma."))
    countMma(name, counts);
  else if (name.starts_with("llvm.nvvm.cp.async.") &&
           !name.split("global.").second.consumeInteger(10, copied))
    counts.globalBytes += double(copied);
}

namespace {
class ThreadFollower {
public:
  explicit ThreadFollower(llvm::Function &kernel)
      : kernel(kernel), loops(llvm::DominatorTree(kernel)) {
    llvm::SetVector<llvm::Instruction *> deciding;
    for (llvm::BasicBlock &block : kernel)
      deciding.insert(block.getTerminator());
    for (size_t i = 0; i < deciding.size(); ++i)
      if (!isa<llvm::LoadInst>(deciding[i]))
        for (llvm::Value *operand : deciding[i]->operands())
          if (auto *maker = dyn_cast<llvm::Instruction>(operand))
            deciding.insert(maker);
    for (llvm::BasicBlock &block : kernel) {
      Summary &summary = summaries[&block];
      for (llvm::Instruction &one : block) {
        count(one, summary.counts);
        if (deciding.contains(&one) && !one.isTerminator())
          summary.deciding.push_back(&one);
      }
    }
  }

  bool isExhausted() const { return visits >= kMaxVisits; }

  /// The counts of that one thread.
  KernelCounts follow(int64_t blockIndex, int64_t threadIndex) {
    block = blockIndex;
    thread = threadIndex;
    values.clear();
    KernelCounts counts;
    for (llvm::BasicBlock *from = nullptr, *at = &kernel.getEntryBlock();
         at && !isExhausted(); from = std::exchange(at, findNext(at))) {
      ++visits;
      const Summary &summary = summaries[at];
      counts.longestThread += summary.counts.longestThread;
      counts.globalBytes += summary.counts.globalBytes;
      for (auto [total, part] : llvm::zip(counts.mma, summary.counts.mma))
        total += part;
      evaluate(summary.deciding, from);
    }
    return counts;
  }

private:
  struct Summary {
    KernelCounts counts;
    /// The instructions that a branch depends on.
    SmallVector<llvm::Instruction *> deciding;
  };

  /// Null if it depends on data.
  llvm::Constant *get(llvm::Value *value) const {
    return isa<llvm::Constant>(value) ? cast<llvm::Constant>(value)
                                      : values.lookup(value);
  }

  void evaluate(ArrayRef<llvm::Instruction *> list, llvm::BasicBlock *from) {
    // The phis of a block all read before any of them is written.
    SmallVector<llvm::Constant *> incoming;
    for (llvm::Instruction *one : list)
      if (auto *phi = dyn_cast<llvm::PHINode>(one))
        incoming.push_back(get(phi->getIncomingValueForBlock(from)));
    for (auto [i, one] : llvm::enumerate(list)) {
      llvm::Constant *value = i < incoming.size() ? incoming[i] : fold(one);
      values[one] = value;
    }
  }

  llvm::Constant *fold(llvm::Instruction *one) const {
    if (auto *intrinsic = dyn_cast<llvm::IntrinsicInst>(one)) {
      if (intrinsic->getIntrinsicID() ==
          llvm::Intrinsic::nvvm_read_ptx_sreg_tid_x)
        return llvm::ConstantInt::get(one->getType(), thread);
      if (intrinsic->getIntrinsicID() ==
          llvm::Intrinsic::nvvm_read_ptx_sreg_ctaid_x)
        return llvm::ConstantInt::get(one->getType(), block);
    }
    auto operands = llvm::map_to_vector(
        one->operands(), [&](llvm::Value *operand) { return get(operand); });
    if (one->mayReadOrWriteMemory() || llvm::is_contained(operands, nullptr))
      return nullptr;
    return llvm::ConstantFoldInstOperands(one, operands, one->getDataLayout());
  }

  llvm::BasicBlock *findNext(llvm::BasicBlock *at) const {
    llvm::Instruction *end = at->getTerminator();
    if (end->getNumSuccessors() <= 1)
      return at->getSingleSuccessor();
    if (auto *known =
            dyn_cast_or_null<llvm::ConstantInt>(get(end->getOperand(0)))) {
      if (auto *choice = dyn_cast<llvm::SwitchInst>(end))
        return choice->findCaseValue(known)->getCaseSuccessor();
      return end->getSuccessor(known->isZero());
    }
    if (llvm::Loop *loop = loops.getLoopFor(at))
      for (llvm::BasicBlock *next : llvm::successors(at))
        if (!loop->contains(next))
          return next;
    SmallVector<uint32_t> weights = {0};
    llvm::extractBranchWeights(*end, weights);
    return end->getSuccessor(llvm::max_element(weights) - weights.begin());
  }

  llvm::Function &kernel;
  llvm::LoopInfo loops;
  DenseMap<llvm::BasicBlock *, Summary> summaries;
  DenseMap<llvm::Value *, llvm::Constant *> values;
  int64_t block = 0, thread = 0, visits = 0;
};
} // namespace

KernelCounts predictCounts(llvm::Function &kernel, LaunchShape shape) {
  ThreadFollower follower(kernel);
  KernelCounts total;
  double samples = 0;
  int64_t blocks = std::min(shape.blocks, kSampledBlocks);
  for (int64_t i = 0; i < blocks; ++i) {
    // The first block and the last are among them.
    int64_t block = i * (shape.blocks - 1) / std::max<int64_t>(blocks - 1, 1);
    for (int64_t thread : {int64_t{0}, shape.threads - 1}) {
      if (follower.isExhausted())
        break;
      KernelCounts one = follower.follow(block, thread);
      ++samples;
      total.longestThread = std::max(total.longestThread, one.longestThread);
      total.warpInstructions += one.longestThread;
      total.globalBytes += one.globalBytes * kWarpSize;
      for (auto [sum, part] : llvm::zip(total.mma, one.mma))
        sum += part;
    }
  }
  double warpsPerSample =
      double(shape.blocks) * double(shape.threads) / kWarpSize / samples;
  total.warpInstructions *= warpsPerSample;
  total.globalBytes *= warpsPerSample;
  for (double &products : total.mma)
    products *= warpsPerSample;
  return total;
}

} // namespace hloc
