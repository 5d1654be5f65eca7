// The layouts of the fragments are those of the PTX manual's m16n8k8 for TF32,
// m16n8k16 for 16 bits and m16n8k32 for 8, which agree byte for byte.

#include "compiler/codegen/cuda/products/WarpProduct.h"
#include "compiler/codegen/cuda/blocks/Exchanges.h"
#include "compiler/codegen/scalar/Pointwise.h"
#include "ir/target/Hardware.h"

#include "llvm/IR/IntrinsicsNVPTX.h"

#include <numeric>

namespace hloc {

namespace intrinsic = llvm::Intrinsic;

constexpr int64_t kFragmentSide = 16;

/// Transposing bytes leaves the even positions in one half of a fragment, and
/// the odd ones in the other.
static bool isInterleaved(const SharedTile::Layout &tile) {
  return !tile.isDepthLast && getElementBytes(tile.element) == 1;
}

LanePositions::LanePositions(GpuLaunch &launch, const SharedTile::Layout &tile,
                             IndexExpr first, int64_t size, bool areColumns)
    : first(first), lanes(areColumns == tile.isForTensorCores ? 4 : 8),
      count(size / lanes) {
  IndexExpr lane = launch.getThread().mod(kWarpSize);
  place = areColumns ? lane.mod(lanes) : lane.floorDiv(kWarpSize / lanes);
  if (tile.isForTensorCores)
    run = (areColumns ? 2 : 1) * (isInterleaved(tile) ? 2 : 1);
  else
    run = tile.isDepthLast
              ? 1
              : std::gcd(count, kVectorBytes / getElementBytes(tile.element));
}

IndexExpr LanePositions::operator[](int64_t i) const {
  return first + (place + i / run * lanes) * run + i % run;
}

WarpProduct::WarpProduct(GpuLaunch &launch, Type sum, LanePositions rows,
                         LanePositions columns)
    : rows(rows), columns(columns), nest(launch.nest), b(nest.b), sum(sum),
      lane(launch.getThread().mod(kWarpSize)) {}

Elements WarpProduct::getZeros() const {
  return Elements(rows.count * columns.count, getZero(b, sum));
}

Element WarpProduct::getRun(const Elements &sums, int64_t row,
                            int64_t column) const {
  const Element *first = &sums[row * columns.count + column];
  auto gather = [&](llvm::Value *Element::*part) {
    return buildLanes(b, columns.run,
                      [&](unsigned i) { return first[i].*part; });
  };
  llvm::Value *real = gather(&Element::value);
  return {real, first->imag ? gather(&Element::imag) : nullptr};
}

static Element takeLane(LlvmBuilder &b, Element element, int64_t lane) {
  return element.map([&](llvm::Value *part) { return getLane(b, part, lane); });
}

void WarpProduct::setRun(Elements &sums, int64_t row, int64_t column,
                         Element run) const {
  for (int64_t i = 0; i < columns.run; ++i)
    sums[row * columns.count + column + i] = takeLane(b, run, i);
}

Lanes WarpProduct::combineRow(Lanes value,
                              function_ref<Lanes(Lanes, Lanes)> combine) const {
  for (int distance = 1; distance < columns.lanes; distance *= 2)
    value = combine(
        value,
        value.wrap(
            shuffle(b, {value}, Shuffle::Xor, b.getInt32(distance))[0].value));
  return value;
}

WarpProduct::Fragment WarpProduct::loadFragment(const SharedTile &tile,
                                                IndexExpr first,
                                                int64_t step) const {
  int64_t bytes = getElementBytes(tile.layout.element);
  int64_t depth = 2 * tile.piece * step;
  auto loadMatrices = [&](intrinsic::ID id, IndexExpr line, IndexExpr along) {
    llvm::Value *address = tile.getAddress(line, along);
    return b.CreateIntrinsic(id, {address->getType()}, {address});
  };
  llvm::Value *matrices = nullptr;
  constexpr intrinsic::ID kTransposing =
      intrinsic::nvvm_ldmatrix_sync_aligned_m8n8_x4_trans_b16;
  if (tile.layout.isDepthLast)
    matrices = loadMatrices(intrinsic::nvvm_ldmatrix_sync_aligned_m8n8_x4_b16,
                            first + lane.mod(16),
                            lane.floorDiv(16) * tile.piece + depth);
  else if (bytes == 2)
    matrices =
        loadMatrices(kTransposing, lane.floorDiv(16) * 8 + lane.mod(8) + depth,
                     first + lane.floorDiv(8).mod(2) * 8);
  else if (bytes == 1)
    matrices = loadMatrices(kTransposing, lane + depth, first);

  Fragment fragment;
  for (unsigned deep : {0, 1})
    for (unsigned half : {0, 1}) {
      llvm::Value *&word = fragment[deep][half];
      if (!matrices)
        word = b.CreateAlignedLoad(
            b.getInt32Ty(),
            tile.getAddress(lane.mod(4) * 2 + (depth + deep),
                            first + lane.floorDiv(4) + 8 * int64_t(half)),
            llvm::Align(4));
      else if (isInterleaved(tile.layout))
        word = b.CreateIntrinsic(intrinsic::nvvm_prmt,
                                 {b.CreateExtractValue(matrices, 2 * deep),
                                  b.CreateExtractValue(matrices, 2 * deep + 1),
                                  b.getInt32(half ? 0x7531 : 0x6420)});
      else
        word = b.CreateExtractValue(matrices, 2 * deep + half);
      if (bytes == 4)
        word = b.CreateIntrinsic(intrinsic::nvvm_f2tf32_rna,
                                 {b.CreateBitCast(word, b.getFloatTy())});
    }
  return fragment;
}

static intrinsic::ID getMma(Type lhs, Type rhs) {
  constexpr intrinsic::ID kBySign[2][2] = {
      {intrinsic::nvvm_mma_m16n8k32_row_col_s8,
       intrinsic::nvvm_mma_m16n8k32_row_col_s8_u8},
      {intrinsic::nvvm_mma_m16n8k32_row_col_u8_s8,
       intrinsic::nvvm_mma_m16n8k32_row_col_u8}};
  return lhs.isInteger() ? kBySign[isUnsigned(lhs)][isUnsigned(rhs)]
         : lhs.isF16()   ? intrinsic::nvvm_mma_m16n8k16_row_col_f32_f32
         : lhs.isBF16()  ? intrinsic::nvvm_mma_m16n8k16_row_col_bf16
                         : intrinsic::nvvm_mma_m16n8k8_row_col_tf32;
}

Elements
WarpProduct::multiplyFragments(Elements sums, Type lhsElement,
                               function_ref<Fragment(int64_t, int64_t)> getLeft,
                               const SharedTile &rhs) const {
  intrinsic::ID mma = getMma(lhsElement, rhs.layout.element);
  llvm::Type *word = intrinsic::getType(b.getContext(), mma)->getParamType(0);
  // Gives 16 rows of 8 columns, of which a lane has two by two.
  auto multiply = [&](const Fragment &left, const Fragment &right, int64_t row,
                      int64_t column, int64_t half) {
    SmallVector<llvm::Value *> operands;
    for (llvm::Value *each : {left[0][0], left[0][1], left[1][0], left[1][1],
                              right[0][half], right[1][half]})
      operands.push_back(b.CreateBitCast(each, word));
    auto getSum = [&](int64_t i) -> Element & {
      int64_t across =
          isInterleaved(rhs.layout) ? i % 2 * 2 + half : half * 2 + i % 2;
      return sums[(row + i / 2) * columns.count + column + across];
    };
    for (int64_t i = 0; i < 4; ++i)
      operands.push_back(getSum(i).value);
    llvm::Value *results = b.CreateIntrinsic(mma, operands);
    for (int64_t i = 0; i < 4; ++i)
      getSum(i) = b.CreateExtractValue(results, i);
  };
  for (int64_t step = 0; step < rhs.layout.depth / rhs.piece / 2; ++step) {
    SmallVector<Fragment> lefts;
    for (int64_t i = 0; i < rows.count / 2; ++i)
      lefts.push_back(getLeft(i, step));
    for (int64_t j = 0; j < columns.count / 4; ++j) {
      Fragment right =
          loadFragment(rhs, columns.first + j * kFragmentSide, step);
      for (auto [i, left] : llvm::enumerate(lefts))
        for (int64_t half : {0, 1})
          multiply(left, right, 2 * int64_t(i), 4 * j, half);
    }
  }
  return sums;
}

SmallVector<Elements> WarpProduct::loadScalars(const SharedTile &tile,
                                               const LanePositions &positions,
                                               IndexExpr step) const {
  SmallVector<Elements> scalars(positions.count, Elements(tile.piece));
  bool isDepthLast = tile.layout.isDepthLast;
  int64_t width = isDepthLast ? tile.piece : positions.run;
  IndexExpr lanes = nest.createLanes(width);
  for (int64_t i = 0; i < positions.count; i += positions.run)
    for (int64_t deep = 0; deep < (isDepthLast ? 1 : tile.piece); ++deep) {
      IndexExpr depth = step * tile.piece + deep;
      Element vector = tile.memory.loadInBounds(
          nest, isDepthLast ? tile.getOffset(positions[i], depth + lanes)
                            : tile.getOffset(depth, positions[i] + lanes));
      for (int64_t j = 0; j < width; ++j)
        (isDepthLast ? scalars[i][j] : scalars[i + j][deep]) =
            takeLane(b, vector, j);
    }
  return scalars;
}

static Element addProduct(LlvmBuilder &b, Element sum, Element lhs,
                          Element rhs) {
  Lanes left(b, lhs.value), right(b, rhs.value);
  if (!left.isFloat())
    return left * right + Lanes(b, sum.value);
  // LLVM cancels the two negations.
  return subtractProduct(
      b, sum, lhs.map([&](llvm::Value *part) { return b.CreateFNeg(part); }),
      rhs);
}

Elements WarpProduct::addProducts(Elements sums, const SharedTile &lhs,
                                  const SharedTile &rhs) const {
  if (lhs.layout.isForTensorCores)
    return multiplyFragments(
        std::move(sums), lhs.layout.element,
        [&](int64_t number, int64_t step) {
          return loadFragment(lhs, rows.first + number * kFragmentSide, step);
        },
        rhs);
  IndexExpr zero = nest.getConstant(0);
  return nest.loop(zero, zero + lhs.layout.depth / lhs.piece, 1,
                   std::move(sums), [&](IndexExpr step, Elements next) {
                     SmallVector<Elements> left = loadScalars(lhs, rows, step);
                     SmallVector<Elements> right =
                         loadScalars(rhs, columns, step);
                     for (int64_t deep = 0; deep < lhs.piece; ++deep)
                       for (auto [i, each] : llvm::enumerate(next))
                         each =
                             addProduct(b, each, left[i / right.size()][deep],
                                        right[i % right.size()][deep]);
                     return next;
                   });
}

Elements WarpProduct::addProducts(Elements sums, const Elements &lhs,
                                  const SharedTile &rhs) const {
  int64_t across = std::ssize(lhs) / rows.count;
  Type element = rhs.layout.element;
  auto narrow = [&](int64_t number, int64_t step) {
    Fragment fragment;
    for (int64_t deep : {0, 1})
      for (int64_t half : {0, 1}) {
        const Element *pair =
            &lhs[(2 * number + half) * across + 4 * step + 2 * deep];
        llvm::Value *both =
            buildLanes(b, 2, [&](unsigned i) { return pair[i].value; });
        fragment[deep][half] =
            b.CreateBitCast(toMemory(b, both, element), b.getInt32Ty());
      }
    return fragment;
  };
  return multiplyFragments(std::move(sums), element, narrow, rhs);
}

} // namespace hloc
