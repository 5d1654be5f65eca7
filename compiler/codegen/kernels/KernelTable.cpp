#include "compiler/codegen/kernels/KernelTable.h"
#include "hloc/abi.h"
#include "ir/hloc/Annotations.h"
#include "passes/fusion/Groups.h"

#include "llvm/IR/Function.h"

#include <unordered_map>

namespace hloc {

SmallVector<BufferAttr> getBufferTable(func::FuncOp function) {
  return llvm::to_vector(function->getAttrOfType<ArrayAttr>(kBufferTableAttr)
                             .getAsRange<BufferAttr>());
}

/// The values whose buffers a kernel is given.
static SmallVector<Value> getParameterValues(Launch launch) {
  SmallVector<Value> values = getOperandsAndResults(launch);
  auto group = dyn_cast<GroupOp>(*launch);
  if (!group)
    return values;
  for (auto [buffer, value] : listBuffers(group))
    if (!llvm::is_contained(group.getOnChip(), buffer))
      values.push_back(value);
  return values;
}

static int64_t getAlignment(BufferAttr buffer, Value value, bool isGpu) {
  if (buffer.getKind() != BufferKind::Input &&
      buffer.getKind() != BufferKind::Output)
    return isGpu ? HLOC_ABI_GPU_IO_ALIGNMENT : HLOC_ABI_CPU_ALIGNMENT;
  return isGpu ? HLOC_ABI_GPU_IO_ALIGNMENT
               : getElementBytes(getPartType(elementOf(value)));
}

static size_t hashBody(Launch launch) {
  llvm::hash_code hash = llvm::hash_combine_range(launch->getOperandTypes());
  launch.getBody().walk([&](Operation *op) {
    hash =
        llvm::hash_combine(hash, OperationEquivalence::computeHash(
                                     op, OperationEquivalence::ignoreHashValue,
                                     OperationEquivalence::ignoreHashValue,
                                     OperationEquivalence::IgnoreLocations));
  });
  return hash;
}

static bool isSameCode(KernelInfo &a, KernelInfo &b) {
  return !isa<GroupOp>(a.launch) && a.parameters == b.parameters &&
         a.alignments == b.alignments &&
         isOnGpu(a.launch) == isOnGpu(b.launch) &&
         a.launch->getPropertiesAsAttribute() ==
             b.launch->getPropertiesAsAttribute() &&
         OperationEquivalence::isRegionEquivalentTo(
             &a.launch->getRegion(0), &b.launch->getRegion(0),
             OperationEquivalence::IgnoreLocations);
}

KernelTable::KernelTable(func::FuncOp function, size_t firstNumber) {
  SmallVector<BufferAttr> buffers = getBufferTable(function);
  std::unordered_map<size_t, SmallVector<size_t, 1>> byHash;
  function.walk([&](Launch launch) {
    if (launch->getParentOfType<Launch>())
      return;
    KernelInfo kernel = {
        (launch.getKindName() + "_" + Twine(firstNumber + kernels.size()))
            .str(),
        launch};
    KernelCall call = {kernels.size(), {}};
    for (Value value : getParameterValues(launch)) {
      int64_t buffer = getBuffer(value);
      size_t parameter =
          llvm::find(call.buffers, buffer) - call.buffers.begin();
      kernel.parameters.push_back(parameter);
      if (parameter < call.buffers.size())
        continue;
      call.buffers.push_back(buffer);
      kernel.alignments.push_back(
          getAlignment(buffers[buffer], value, isOnGpu(launch)));
    }

    SmallVector<size_t, 1> &similar = byHash[hashBody(launch)];
    auto *twin = llvm::find_if(similar, [&](size_t other) {
      return isSameCode(kernels[other], kernel);
    });
    if (twin != similar.end()) {
      call.kernel = *twin;
    } else {
      similar.push_back(call.kernel);
      kernels.push_back(kernel);
    }
    ++kernels[call.kernel].numCalls;
    calls[launch] = call;
  });
}

SmallVector<Memory> KernelInfo::getMemories(llvm::Function *function) const {
  SmallVector<Memory> memories;
  for (auto [value, parameter] :
       llvm::zip(getOperandsAndResults(launch), parameters)) {
    function->addParamAttr(parameter, llvm::Attribute::NoAlias);
    memories.push_back({function->getArg(parameter), elementOf(value),
                        sizeOf(value), alignments[parameter]});
  }
  return memories;
}

} // namespace hloc
