#include "compiler/codegen/cuda/products/SharedTile.h"
#include "ir/base/Dims.h"
#include "ir/target/Hardware.h"

#include "llvm/IR/IntrinsicsNVPTX.h"

#include <numeric>

namespace hloc {

namespace intrinsic = llvm::Intrinsic;

/// So many pieces cover all banks.
constexpr int64_t kPiecesInBanks = kWarpSize * kBankBytes / kVectorBytes;

SharedTile::SharedTile(GpuLaunch &launch, Layout layout, llvm::Value *address,
                       int64_t stages)
    : layout(layout),
      memory{address, layout.element, stages * layout.positions * layout.depth,
             kVectorBytes},
      piece(kVectorBytes / getElementBytes(layout.element)), launch(&launch),
      lines(layout.isDepthLast ? layout.positions : layout.depth),
      length(layout.isDepthLast ? layout.depth : layout.positions),
      start(launch.nest.getConstant(0)) {}

SharedTile SharedTile::getStage(IndexExpr stage) const {
  SharedTile tile = *this;
  tile.start = stage * (lines * length);
  return tile;
}

IndexExpr SharedTile::getOffset(IndexExpr line, IndexExpr along) const {
  int64_t group = std::gcd(length / piece, kPiecesInBanks);
  // Without tensor cores, a warp reads such a tile one line at a time.
  if (group == 1 || !(layout.isDepthLast || layout.isForTensorCores))
    return start + line * length + along;
  LoopNest &nest = launch->nest;
  IndexExpr number = along.floorDiv(piece), low = number.mod(group);
  IndexExpr bits = line.floorDiv(kPiecesInBanks / group), key = bits.mod(group);
  // Reversed, they also keep apart wider stores to fewer lines.
  if (layout.isDepthLast) {
    key = key * 0;
    for (int64_t bit = 1; bit < group; bit *= 2)
      key = key * 2 + bits.floorDiv(bit).mod(2);
  }
  LoopNest::Visit visit(nest, nest.getScopeOf({low, key}));
  IndexExpr permuted =
      nest.bind(nest.emit(low) ^ nest.emit(key), {0, group - 1});
  return start + line * length +
         (number.floorDiv(group) * group + permuted) * piece + along.mod(piece);
}

static llvm::Value *getAddress(LoopNest &nest, const Memory &memory,
                               IndexExpr offset) {
  return nest.b.CreatePtrAdd(
      memory.address, nest.emit(offset * getElementBytes(memory.element)));
}

llvm::Value *SharedTile::getAddress(IndexExpr line, IndexExpr along) const {
  return hloc::getAddress(launch->nest, memory, getOffset(line, along));
}

/// ldmatrix transposes only 16-bit elements. For the other widths the lines are
/// put in the order in which WarpProduct reads them.
IndexExpr SharedTile::getSourceLine(IndexExpr line) const {
  int64_t bytes = getElementBytes(layout.element);
  if (layout.isDepthLast || !layout.isForTensorCores || bytes == 2)
    return line;
  if (bytes == 4)
    return line.floorDiv(8) * 8 + line.mod(2) * 4 + line.mod(8).floorDiv(2);
  return line.floorDiv(16) * 16 + line.mod(8).floorDiv(2) * 4 +
         line.mod(16).floorDiv(8) * 2 + line.mod(2);
}

std::pair<IndexExpr, IndexExpr> SharedTile::locate(const TileSource &source,
                                                   IndexExpr number,
                                                   int64_t run) const {
  IndexExpr line = getSourceLine(number.floorDiv(length / run));
  IndexExpr along = number.mod(length / run) * run;
  if (layout.isDepthLast)
    return {source.firstPosition + line, source.firstDepth + along};
  return {source.firstDepth + line, source.firstPosition + along};
}

static ArrayRef<int64_t> getLineShape(const TileSource &source) {
  return shapeOf(source.value).drop_front(source.outer.size()).drop_back();
}

static Index getIndex(const TileSource &source, IndexExpr line,
                      IndexExpr along) {
  Index index = source.outer;
  index.append(delinearize(line, getLineShape(source)));
  index.push_back(along);
  return index;
}

/// `along` may have lanes.
static Lanes isInside(LoopNest &nest, const TileSource &source, IndexExpr line,
                      IndexExpr along) {
  unsigned width = nest.getWidth(along);
  return splatTo(nest.b, nest.isBelow(line, source.lines.count()), width) &
         splatTo(nest.b, nest.isBelow(along, source.length), width);
}

static bool onlySelects(Operation *op) {
  return op && (op->hasTrait<View>() || isa<DynamicSliceOp>(op));
}

static Value getSelected(Value value) {
  while (onlySelects(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

/// In the input that `value` selects from.
static IndexExpr findOffset(KernelEmitter &kernel, Value value, Index index) {
  IndexContext &context = kernel.nest.indices;
  for (Operation *op; (op = value.getDefiningOp()); value = op->getOperand(0)) {
    auto slice = dyn_cast<DynamicSliceOp>(op);
    index = slice ? kernel.elements.mapDynamicSlice(slice, index)
                  : mapView(context, op, index);
  }
  return linearize(context, index, shapeOf(value));
}

int64_t findCopiedRun(KernelEmitter &kernel, Value value) {
  auto input = dyn_cast<BlockArgument>(getSelected(value));
  int64_t bytes = getElementBytes(elementOf(value));
  for (int64_t run = kVectorBytes / bytes; input && run * bytes >= 4;
       run /= 2) {
    if (shapeOf(value).back() % run != 0)
      continue;
    IndexContext &context = kernel.nest.indices;
    Shape shape(shapeOf(value));
    shape.back() /= run;
    Index index = createIndex(context, shape);
    IndexExpr lane = context.createVariable({0, run - 1});
    index.back() = index.back() * run + lane;
    IndexExpr first = findOffset(kernel, value, index) - lane;
    if (!llvm::is_contained(first.getVariables(), lane.getAtom()) &&
        std::gcd(first.getCommonFactor(), first.getOffset()) % run == 0)
      return run;
  }
  return 0;
}

void SharedTile::ifInside(IndexExpr number, int64_t run,
                          function_ref<void()> body) const {
  LoopNest &nest = launch->nest;
  nest.branch(nest.isWithin(number, 0, lines * length / run), body);
}

void SharedTile::copy(KernelEmitter &kernel, const TileSource &source,
                      int64_t run) const {
  LoopNest &nest = launch->nest;
  int64_t bytes = run * getElementBytes(layout.element);
  const Memory &input =
      kernel.inputs[cast<BlockArgument>(getSelected(source.value))
                        .getArgNumber()];
  intrinsic::ID id =
      bytes == 16  ? intrinsic::nvvm_cp_async_cg_shared_global_16_s
      : bytes == 8 ? intrinsic::nvvm_cp_async_ca_shared_global_8_s
                   : intrinsic::nvvm_cp_async_ca_shared_global_4_s;
  for (int64_t done = 0; done < lines * length / run;
       done += launch->getNumThreads()) {
    IndexExpr number = launch->getThread() + done;
    ifInside(number, run, [&] {
      auto [line, along] = locate(source, number, run);
      llvm::Value *to = getAddress(number.floorDiv(length / run),
                                   number.mod(length / run) * run);
      llvm::Value *from = hloc::getAddress(
          nest, input,
          findOffset(
              kernel, source.value,
              getIndex(source, source.lines.getOffset(nest, line), along)));
      // What is not read is filled with zeros.
      IndexExpr count = nest.getConstant(run);
      if (source.length.mod(run) != 0)
        count = nest.getLesser(count, nest.emit(source.length) - along);
      Lanes read = nest.emit(count * (bytes / run)).resize(32, false);
      read = read.unless(~isInside(nest, source, line, along), 0);
      nest.b.CreateIntrinsic(id, {to, from, read});
    });
  }
}

IndexExpr clampInto(LoopNest &nest, IndexExpr number, const Domain &domain) {
  return domain.getOffset(
      nest, nest.getLesser(number, nest.emit(domain.count().max(1) - 1)));
}

IndexExpr clampRun(LoopNest &nest, IndexExpr position, int64_t run,
                   int64_t size) {
  if (size % run != 0 || position.getRange().max < size)
    return position;
  LoopNest::Visit visit(nest, nest.getScopeOf(position));
  int64_t last = size / run - 1;
  Lanes number = nest.emit(position.floorDiv(run));
  return nest.bind(number.call(intrinsic::smin, last), {0, last}) * run;
}

PendingPieces SharedTile::fetch(KernelEmitter &kernel,
                                const TileSource &source) const {
  if (int64_t run = findCopiedRun(kernel, source.value)) {
    copy(kernel, source, run);
    return {};
  }
  LoopNest &nest = launch->nest;
  LlvmBuilder &b = nest.b;
  int64_t size = shapeOf(source.value).back();
  IndexExpr lanes = nest.createLanes(piece);
  PendingPieces pieces;
  for (int64_t done = 0; done < lines * length / piece;
       done += launch->getNumThreads()) {
    IndexExpr number = launch->getThread() + done;
    auto [line, along] = locate(source, number, piece);
    Element element = kernel.elements.emit(
        source.value, getIndex(source, clampInto(nest, line, source.lines),
                               clampRun(nest, along, piece, size) + lanes));
    element =
        select(b,
               isInside(nest, source, line,
                        source.length.mod(piece) != 0 ? along + lanes : along),
               splatTo(b, element, piece), getZero(b, layout.element));
    // Packed, a piece takes four registers.
    pieces.push_back(
        {number, b.CreateBitCast(memory.pack(nest, element),
                                 getLanesType(b.getInt32Ty(), 4))});
  }
  return pieces;
}

void SharedTile::store(const PendingPieces &pieces) const {
  for (const PendingPiece &pending : pieces)
    ifInside(pending.number, piece, [&] {
      launch->nest.b.CreateAlignedStore(
          pending.bits,
          getAddress(pending.number.floorDiv(length / piece),
                     pending.number.mod(length / piece) * piece),
          llvm::Align(kVectorBytes));
    });
}

void commitCopies(LlvmBuilder &b) {
  b.CreateIntrinsic(intrinsic::nvvm_cp_async_commit_group, {});
}

void awaitCopies(LlvmBuilder &b, int64_t groups) {
  b.CreateIntrinsic(intrinsic::nvvm_cp_async_wait_group, {b.getInt32(groups)});
}

} // namespace hloc
