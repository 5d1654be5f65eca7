#include "compiler/codegen/cpu/CpuMapping.h"
#include "ir/target/Thresholds.h"

#include "llvm/IR/Function.h"

namespace hloc {

int64_t CpuMapping::getWidth(const Workload &work, int64_t vectors) const {
  // A step of a computation keeps about four values live.
  vectors = std::min<int64_t>(vectors, cpu.vectorRegisters / 4);
  return std::max<int64_t>(cpu.vectorBytes * vectors / work.elementBytes, 1);
}

void CpuMapping::forEachTask(int64_t count, const Workload &work,
                             function_ref<void(IndexExpr)> body) {
  IndexExpr begin = nest.getConstant(0), end = begin + count;
  if (count == 1)
    return body(begin);
  if (work.cost >= kMinParallelCost) {
    numTasks = count;
    size_t last = function->arg_size() - 1;
    begin = nest.bind(function->getArg(last - 1), {0, count});
    end = nest.bind(function->getArg(last), {0, count});
  }
  nest.loop(begin, end, body);
}

void CpuMapping::forEachElement(ArrayRef<int64_t> domain, int64_t width,
                                const Workload &work,
                                function_ref<void(Index)> body) {
  int64_t lines = product(domain.drop_back()), size = domain.back();
  auto emitAt = [&](IndexExpr line, IndexExpr at) {
    Index index = delinearize(line, domain.drop_back());
    index.push_back(at);
    body(index);
  };

  // With constant indices, a tiny kernel can be inlined into registers.
  int64_t vectors = llvm::divideCeilSigned(size, width);
  if (work.isShort && lines * vectors <= kMaxUnrolled &&
      work.cost <= kMaxWrittenOutCost) {
    for (int64_t line = 0; line < lines; ++line)
      for (int64_t at = 0; at < size; at += width)
        emitAt(nest.getConstant(line),
               nest.createLanes(std::min(width, size - at)) + at);
    return;
  }

  // Too few lines are cut into pieces, of whole vectors.
  int64_t whole = size / width;
  int64_t wanted = std::min<double>(kWantedTasks, work.cost / kMinTaskCost);
  int64_t pieces =
      work.cost < kMinParallelCost ? 1 : std::min(wanted / lines, whole);
  if (pieces <= 1)
    return forEachTask(lines, work, [&](IndexExpr line) {
      nest.forEachVector(size, width, {}, [&](IndexExpr at, const Elements &) {
        emitAt(line, at);
        return Elements();
      });
    });

  forEachTask(lines * pieces, work, [&](IndexExpr task) {
    IndexExpr line = task.floorDiv(pieces), piece = task.mod(pieces);
    nest.loop((piece * whole).floorDiv(pieces),
              ((piece + 1) * whole).floorDiv(pieces), [&](IndexExpr step) {
                emitAt(line, step * width + nest.createLanes(width));
              });
    if (size % width != 0)
      nest.branch(nest.isWithin(piece, pieces - 1, pieces), [&] {
        emitAt(line, nest.createLanes(size % width) + whole * width);
      });
  });
}

void CpuMapping::forEachRow(int64_t rows, int64_t, const Workload &work,
                            function_ref<void(IndexExpr)> body) {
  if (!block)
    return forEachTask(rows, work, body);
  nest.loop(block->first, block->end,
            [&](IndexExpr row) { body(block->matrix * block->height + row); });
}

int64_t CpuMapping::getRowWidth(int64_t size, int64_t width) const {
  return llvm::bit_floor(uint64_t(std::min(size, width)));
}

Elements CpuMapping::forEachInRow(int64_t size, int64_t width, Elements carried,
                                  LoopNest::LoopBody body) {
  return nest.forEachVector(size, width, carried, body);
}

Elements CpuMapping::combineThreads(Elements partial, Combine) {
  return partial;
}

} // namespace hloc
