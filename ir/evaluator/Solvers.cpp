// Cholesky and triangular solve, by the textbook, in complex f64.

#include "ir/evaluator/Ops.h"

namespace hloc::reference {

static Shape at(const Shape &matrix, int64_t row, int64_t column,
                bool isTransposed) {
  return join(matrix, isTransposed ? Shape{column, row} : Shape{row, column});
}

Tensors evaluate(FactorCholeskyOp op, const Operands &in) {
  Tensor factor(op.getFactor().getType()), info(op.getInfo().getType());
  int64_t order = factor.getShape().back();
  bool isUpper = !op.getLower();
  forEachIndex(info.getShape(), [&](const Shape &matrix) {
    std::vector<Complex> lower(order * order);
    for (int64_t i = 0; i < order && info[matrix].bits == 0; ++i) {
      for (int64_t j = 0; j <= i; ++j) {
        Complex rest = in[0][at(matrix, i, j, isUpper)].toComplex();
        for (int64_t k = 0; k < j; ++k)
          rest -= lower[i * order + k] * std::conj(lower[j * order + k]);
        if (i == j && !(rest.real() > 0))
          info[matrix].bits = i + 1;
        lower[i * order + j] = i == j ? std::sqrt(rest.real())
                                      : rest / lower[j * order + j].real();
        factor[at(matrix, i, j, isUpper)] =
            Scalar::ofNumber(elementOf(op.getA()), lower[i * order + j]);
      }
    }
  });
  return {factor, info};
}

Tensor evaluate(TriangularSolveOp op, const Operands &in) {
  Tensor result(op.getType());
  // X A = B is A^T X^T = B^T.
  bool isRight = !op.getLeftSide();
  bool isTransposed =
      isRight != (op.getTransposeA() != Transpose::NO_TRANSPOSE);
  bool goesDown = op.getLower() != isTransposed;
  int64_t order = in[0].getShape().back();
  ArrayRef<int64_t> shape = result.getShape();
  forEachIndex(shape.drop_back(2), [&](const Shape &matrix) {
    auto getA = [&](int64_t i, int64_t j) {
      Complex a = in[0][at(matrix, i, j, isTransposed)].toComplex();
      return op.getTransposeA() == Transpose::ADJOINT ? std::conj(a) : a;
    };
    auto getRow = [&](int64_t step) {
      return goesDown ? step : order - 1 - step;
    };
    for (int64_t column = 0; column < shape.end()[-1 - isRight]; ++column) {
      std::vector<Complex> x(order);
      for (int64_t step = 0; step < order; ++step) {
        int64_t i = getRow(step);
        x[i] = in[1][at(matrix, i, column, isRight)].toComplex();
        for (int64_t known = 0; known < step; ++known)
          x[i] -= getA(i, getRow(known)) * x[getRow(known)];
        if (!op.getUnitDiagonal())
          x[i] /= getA(i, i);
        result[at(matrix, i, column, isRight)] =
            Scalar::ofNumber(elementOf(op), x[i]);
      }
    }
  });
  return result;
}

} // namespace hloc::reference
