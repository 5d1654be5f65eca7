// Cholesky and triangular solve for matrices that one thread can hold. Lanes
// are different matrices of the batch, or different columns of the right side.
// Small orders are written out, and then live in registers.

#include "compiler/codegen/kernels/KernelEmitter.h"
#include "compiler/codegen/kernels/LocalArray.h"
#include "compiler/codegen/scalar/Pointwise.h"
#include "ir/hloc/Annotations.h"
#include "ir/target/DeviceModel.h"
#include "ir/target/Thresholds.h"

namespace hloc {

/// The index of one element of one matrix in a batch of `shape`.
static Index indexMatrix(ArrayRef<int64_t> shape, IndexExpr matrix,
                         IndexExpr row, IndexExpr column) {
  Index index = delinearize(matrix, shape.drop_back(2));
  index.append({row, column});
  return index;
}

/// Whether every loop is written out, so that the matrix lives in registers.
static bool isWrittenOut(Operation *solver) {
  Value a = solver->getOperand(0);
  return shapeOf(a).back() <= kMaxUnrolled ||
         (!getDeviceModel(solver).hasLanes && fitsRegisters(a));
}

static void factorMatrix(KernelEmitter &kernel, FactorCholeskyOp op,
                         IndexExpr matrix) {
  LoopNest &nest = kernel.nest;
  LlvmBuilder &b = nest.b;
  ArrayRef<int64_t> shape = shapeOf(op.getA());
  int64_t order = shape.back(), width = nest.getWidth(matrix);
  Type element = elementOf(op.getA());
  IndexExpr zero = nest.getConstant(0), end = zero + order;
  MatrixLoops forEach = {nest, isWrittenOut(op)};

  // Column-major, so that the innermost loop walks along memory.
  LocalArray lower(nest, element, order * order, width);
  auto at = [&](IndexExpr i, IndexExpr j) { return j * order + i; };
  forEach(zero, end, [&](IndexExpr i) {
    forEach(zero, i + 1, [&](IndexExpr j) {
      lower.set(at(i, j), kernel.elements.emit(
                              op.getA(), indexMatrix(shape, matrix, i, j)));
    });
  });

  LocalArray info(nest, elementOf(op.getInfo()), 1, width);
  info.set(zero, b.getInt32(0));
  forEach(zero, end, [&](IndexExpr j) {
    forEach(zero, j, [&](IndexExpr k) {
      Element weight = conjugate(b, lower.get(at(j, k)));
      forEach(j, end, [&](IndexExpr i) {
        Element old = lower.get(at(i, j));
        lower.set(at(i, j),
                  subtractProduct(b, old, lower.get(at(i, k)), weight));
      });
    });
    Lanes pivot(b, lower.get(at(j, j)).value), failed(b, info.get(zero).value);
    Lanes minor(b, splatTo(b, nest.emit(j + 1).resize(32, true), width));
    info.set(zero, failed.unless(failed.equals(0) & ~(pivot > 0), minor));
    Lanes root = pivot.call(llvm::Intrinsic::sqrt);
    lower.set(at(j, j), convert(b, root, getPartType(element), element));
    forEach(j + 1, end, [&](IndexExpr i) {
      lower.set(at(i, j), lower.get(at(i, j)).map([&](llvm::Value *part) {
        return b.CreateFDiv(part, root);
      }));
    });
  });

  kernel.outputs[1].store(nest, matrix, info.get(zero));
  forEach(zero, end, [&](IndexExpr i) {
    IndexExpr row = (matrix * order + i) * order;
    forEach(zero, i + 1, [&](IndexExpr j) {
      kernel.outputs[0].store(nest, row + j, lower.get(at(i, j)));
    });
    forEach(i + 1, end, [&](IndexExpr j) {
      kernel.outputs[0].store(nest, row + j, getZero(b, element));
    });
  });
}

static int64_t getSolverWidth(KernelEmitter &kernel, int64_t vectors) {
  return !getDeviceModel(kernel.fusion).hasLanes
             ? 1
             : kernel.mapping.getWidth(kernel.work, vectors);
}

void emitCholeskyKernel(KernelEmitter &kernel) {
  auto op = cast<FactorCholeskyOp>(kernel.getRootOp());
  int64_t width = shapeOf(op.getA()).back() <= kMaxOrderInLanes
                      ? getSolverWidth(kernel, 1)
                      : 1;
  kernel.mapping.forEachElement(
      sizeOf(op.getInfo()), width, kernel.work,
      [&](const Index &index) { factorMatrix(kernel, op, index[0]); });
}

static void solveColumn(KernelEmitter &kernel, TriangularSolveOp op,
                        IndexExpr matrix, IndexExpr column) {
  LoopNest &nest = kernel.nest;
  ArrayRef<int64_t> shape = shapeOf(op);
  int64_t order = shapeOf(op.getA()).back();
  int64_t width = nest.getWidth({matrix, column});
  IndexExpr zero = nest.getConstant(0);
  auto getA = [&](IndexExpr i, IndexExpr j) {
    return kernel.elements.emit(op.getA(),
                                indexMatrix(shapeOf(op.getA()), matrix, i, j));
  };

  LocalArray solved(nest, elementOf(op), order, width);
  MatrixLoops forEach = {nest, isWrittenOut(op)};
  forEach(zero, zero + order, [&](IndexExpr i) {
    Index index = indexMatrix(shape, matrix, i, column);
    Element x = splatTo(nest.b, kernel.elements.emit(op.getB(), index), width);
    x = forEach(zero, i, {x}, [&](IndexExpr k, const Elements &rest) {
      Element weight = getA(i, k);
      return Elements{subtractProduct(nest.b, rest[0], weight, solved.get(k))};
    })[0];
    if (!op.getUnitDiagonal())
      x = divide(nest.b, x, getA(i, i));
    solved.set(i, x);
    kernel.outputs[0].store(nest, linearize(nest.indices, index, shape), x);
  });
}

void emitTriangularSolveKernel(KernelEmitter &kernel) {
  auto op = cast<TriangularSolveOp>(kernel.getRootOp());
  int64_t batch = product(shapeOf(op).drop_back(2)),
          columns = shapeOf(op).back();
  bool isAcrossBatch =
      columns < 4 && batch > columns && getDeviceModel(kernel.fusion).hasLanes;
  // Each row is one long chain of FMAs, so a long one needs many vectors.
  bool isLong = !isAcrossBatch && !isWrittenOut(op);
  Shape domain = isAcrossBatch ? Shape{columns, batch} : Shape{batch, columns};
  kernel.mapping.forEachElement(domain, getSolverWidth(kernel, isLong ? 4 : 1),
                                kernel.work, [&](const Index &index) {
                                  solveColumn(kernel, op, index[isAcrossBatch],
                                              index[!isAcrossBatch]);
                                });
}

} // namespace hloc
