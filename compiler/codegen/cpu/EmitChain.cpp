// A task of a chain takes one block of rows through each kernel in turn. What
// passes between them is on the stack, at an address shifted so that the
// kernels can index it as the whole tensor.

#include "compiler/codegen/cpu/EmitChain.h"
#include "compiler/codegen/cpu/EmitMatmul.h"
#include "ir/hloc/Annotations.h"

#include <numeric>

namespace hloc {

static Memory allocateBlock(LoopNest &nest, Value whole, int64_t rows,
                            int64_t blockRows, IndexExpr firstRow) {
  int64_t length = sizeOf(whole) / rows;
  int64_t rowBytes = length * getElementBytes(elementOf(whole));
  Memory block = Memory::allocate(nest, elementOf(whole), blockRows * length);
  block.address =
      nest.b.CreatePtrAdd(block.address, nest.emit(firstRow * -rowBytes));
  block.size = sizeOf(whole);
  block.alignment = std::gcd(block.alignment, rowBytes);
  block.isPartial = true;
  return block;
}

void emitChain(ChainOp chain, LoopNest &nest, CpuMapping &mapping,
               ArrayRef<Memory> given) {
  Block &body = chain.getBody().front();
  int64_t blockRows = chain.getRows();
  ArrayRef<int64_t> shape =
      shapeOf(getMatmul(*body.getOps<FusionOp>().begin()));
  int64_t height = shape[1], blocks = llvm::divideCeilSigned(height, blockRows);

  mapping.forEachTask(shape[0] * blocks, {HUGE_VAL}, [&](IndexExpr task) {
    IndexExpr matrix = task.floorDiv(blocks),
              begin = task.mod(blocks) * blockRows;
    Lanes end =
        nest.emit(begin + blockRows).call(llvm::Intrinsic::smin, height);
    mapping.restrictTo({matrix, begin, nest.bind(end, {1, height}), height});

    DenseMap<Value, Memory> memories;
    for (auto [argument, input] : llvm::zip(body.getArguments(), given))
      memories[argument] = input;
    for (auto [root, output] :
         llvm::zip(body.back().getOperands(),
                   given.drop_front(body.getNumArguments())))
      memories[root] = output;
    for (Operation &op : body.without_terminator()) {
      Value result = op.getResult(0);
      auto used = llvm::map_to_vector(op.getOperands(), [&](Value operand) {
        return memories.lookup(operand);
      });
      auto stage = dyn_cast<FusionOp>(op);
      if (!stage) {
        memories[result] = used[0];
        continue;
      }
      if (!memories.contains(result))
        memories[result] = allocateBlock(nest, result, shape[0] * height,
                                         blockRows, matrix * height + begin);
      for (Value written : stage.getResults())
        used.push_back(memories[written]);
      KernelEmitter kernel(stage, nest, mapping, used);
      emitOnCpu(kernel, mapping);
    }
  });
}

void emitOnCpu(KernelEmitter &kernel, CpuMapping &mapping) {
  if (kernel.fusion.getKind() == KernelKind::Matmul)
    emitMatmulKernel(kernel, mapping);
  else
    emitKernel(kernel);
}

} // namespace hloc
