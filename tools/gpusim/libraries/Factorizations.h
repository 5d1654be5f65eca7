// The factorizations behind the stand-ins, with LAPACK's conventions where a
// caller can see them. T is double or Complex.

#ifndef HLOC_TOOLS_GPUSIM_LIBRARIES_FACTORIZATIONS_H
#define HLOC_TOOLS_GPUSIM_LIBRARIES_FACTORIZATIONS_H

#include "tools/gpusim/libraries/Matrix.h"

#include <algorithm>

namespace hloc::gpusim {

/// Calls `visit` with a double or a Complex.
template <typename Visit>
void withArithmeticOf(cudaDataType type, Visit visit) {
  if (isComplex(type))
    visit(Complex());
  else
    visit(double());
}

/// Appends the 1-based row of each pivot. Returns the first that is zero, or 0.
template <typename T>
int factorLu(Dense<T> &a, std::vector<int> &pivots) {
  auto measure = [](T x) {
    return std::abs(std::real(x)) + std::abs(std::imag(x));
  };
  int info = 0;
  for (size_t step = 0; step < std::min(a.rows, a.columns); ++step) {
    size_t best = step;
    for (size_t row = step; row < a.rows; ++row)
      if (measure(a(row, step)) > measure(a(best, step)))
        best = row;
    pivots.push_back(static_cast<int>(best) + 1);
    if (a(best, step) == T(0)) {
      info = info ? info : static_cast<int>(step) + 1;
      continue;
    }
    for (size_t column = 0; column < a.columns; ++column)
      std::swap(a(step, column), a(best, column));
    for (size_t row = step + 1; row < a.rows; ++row)
      a(row, step) /= a(step, step);
    for (size_t column = step + 1; column < a.columns; ++column)
      for (size_t row = step + 1; row < a.rows; ++row)
        a(row, column) -= a(row, step) * a(step, column);
  }
  return info;
}

/// Multiplies a column of `target` by I - tau v v', where v is 1 at `step` and
/// column `step` of `vectors` below it.
template <typename T>
void reflect(const Dense<T> &vectors, size_t step, T tau, Dense<T> &target,
             size_t column) {
  T sum = target(step, column);
  for (size_t row = step + 1; row < target.rows; ++row)
    sum += conjugate(vectors(row, step)) * target(row, column);
  sum *= tau;
  target(step, column) -= sum;
  for (size_t row = step + 1; row < target.rows; ++row)
    target(row, column) -= vectors(row, step) * sum;
}

/// Leaves R and the reflectors in `a`, and returns their factors as a column.
template <typename T>
Dense<T> factorQr(Dense<T> &a) {
  Dense<T> tau(std::min(a.rows, a.columns), 1);
  for (size_t step = 0; step < tau.rows; ++step) {
    double below = 0;
    for (size_t row = step + 1; row < a.rows; ++row)
      below = std::hypot(below, std::abs(a(row, step)));
    T alpha = a(step, step);
    if (below == 0 && std::imag(alpha) == 0)
      continue;
    double beta =
        -std::copysign(std::hypot(below, std::abs(alpha)), std::real(alpha));
    tau(step, 0) = (beta - alpha) / beta;
    for (size_t row = step + 1; row < a.rows; ++row)
      a(row, step) /= alpha - beta;
    a(step, step) = beta;
    for (size_t column = step + 1; column < a.columns; ++column)
      reflect(a, step, conjugate(tau(step, 0)), a, column);
  }
  return tau;
}

template <typename T>
Dense<T> makeIdentity(size_t rows, size_t columns) {
  Dense<T> identity(rows, columns);
  for (size_t i = 0; i < std::min(rows, columns); ++i)
    identity(i, i) = 1;
  return identity;
}

/// The first `columns` of the product of the reflectors.
template <typename T>
Dense<T> formQ(const Dense<T> &vectors, const Dense<T> &tau, size_t columns) {
  Dense<T> q = makeIdentity<T>(vectors.rows, columns);
  for (size_t step = tau.rows; step-- > 0;)
    for (size_t column = step; column < columns; ++column)
      reflect(vectors, step, tau(step, 0), q, column);
  return q;
}

/// A = U S V', with S descending and U and V square.
template <typename T>
struct Svd {
  /// By Hestenes' method: rotates the columns of A V until they are orthogonal.
  explicit Svd(Dense<T> a)
      : u(0, 0), s(std::min(a.rows, a.columns), 1), v(0, 0) {
    bool isWide = a.rows < a.columns;
    if (isWide)
      a = transpose(a, true);
    v = makeIdentity<T>(a.columns, a.columns);
    // Scaled, so that no square overflows or vanishes.
    double scale = 0;
    for (T value : a.values) {
      converged &= std::isfinite(std::abs(value));
      scale = std::max(scale, std::abs(value));
    }
    for (T &value : a.values)
      value /= scale == 0 ? 1 : scale;
    for (int sweep = 0; converged && rotateAll(a); ++sweep)
      converged = sweep < kMaxSweeps;

    Dense<T> tau = factorQr(a);
    u = formQ(a, tau, a.rows);
    for (size_t column = 0; column < s.rows; ++column) {
      s(column, 0) = std::abs(a(column, column)) * scale;
      for (size_t row = 0; row < u.rows && std::real(a(column, column)) < 0;
           ++row)
        u(row, column) = -u(row, column);
    }
    if (isWide)
      std::swap(u, v);
  }

  Dense<T> u;
  Dense<double> s;
  Dense<T> v;
  bool converged = true;

private:
  static constexpr int kMaxSweeps = 60;
  static constexpr double kTolerance = 2e-15;

  static T multiplyColumns(const Dense<T> &a, size_t p, size_t q) {
    T sum = 0;
    for (size_t row = 0; row < a.rows; ++row)
      sum += conjugate(a(row, p)) * a(row, q);
    return sum;
  }

  static void rotate(Dense<T> &a, size_t p, size_t q, double cosine, T sine) {
    for (size_t row = 0; row < a.rows; ++row) {
      T x = a(row, p), y = a(row, q);
      a(row, p) = cosine * x - conjugate(sine) * y;
      a(row, q) = sine * x + cosine * y;
    }
  }

  /// One sweep, which also sorts the columns. False if it changed nothing.
  bool rotateAll(Dense<T> &a) {
    std::vector<double> squares;
    for (size_t p = 0; p < a.columns; ++p)
      squares.push_back(std::real(multiplyColumns(a, p, p)));
    double negligible = kTolerance * kTolerance * 1e-6;
    bool hasChanged = false;
    for (size_t p = 0; p < a.columns; ++p) {
      size_t largest = std::max_element(squares.begin() + p, squares.end()) -
                       squares.begin();
      if (largest != p) {
        std::swap(squares[p], squares[largest]);
        rotate(a, p, largest, 0, 1);
        rotate(v, p, largest, 0, 1);
      }
      for (size_t q = p + 1; q < a.columns; ++q) {
        T product = multiplyColumns(a, p, q);
        double size = std::abs(product);
        if (squares[q] <= negligible ||
            size <= kTolerance * std::sqrt(squares[p] * squares[q]))
          continue;
        double zeta = (squares[q] - squares[p]) / (2 * size);
        double tangent =
            (zeta > 0 ? 1 : -1) / (std::abs(zeta) + std::hypot(1.0, zeta));
        double cosine = 1 / std::hypot(1.0, tangent);
        rotate(a, p, q, cosine, cosine * tangent * product / size);
        rotate(v, p, q, cosine, cosine * tangent * product / size);
        squares[p] -= tangent * size;
        squares[q] += tangent * size;
        hasChanged = true;
      }
    }
    return hasChanged;
  }
};

/// Turns the lower triangle of a Hermitian matrix into its eigenvectors, with
/// the values ascending. They are the singular vectors of shift - A.
template <typename T>
bool diagonalize(Dense<T> &a, Dense<double> &values) {
  double shift = 0;
  for (size_t column = 0; column < a.columns; ++column) {
    a(column, column) = std::real(a(column, column));
    double sum = 0;
    for (size_t row = 0; row < a.rows; ++row) {
      if (row > column)
        a(column, row) = conjugate(a(row, column));
      sum += std::abs(a(row, column));
    }
    shift = std::max(shift, 1.125 * sum);
  }
  for (T &value : a.values)
    value = -value;
  for (size_t i = 0; i < a.rows; ++i)
    a(i, i) += shift;
  Svd<T> svd(a);
  a = svd.v;
  values = svd.s;
  for (double &value : values.values)
    value = shift - value;
  return svd.converged;
}

/// For queued work: factors a matrix in device memory, and gives its info.
inline int runLu(const DeviceMatrix &a, cudaDataType type,
                 std::vector<int> &pivots) {
  int info = 0;
  withArithmeticOf(type, [&]<typename T>(T) {
    Dense<T> matrix = a.read<T>();
    info = factorLu(matrix, pivots);
    a.write(matrix);
  });
  return info;
}

inline void runQr(const DeviceMatrix &a, cudaDataType type,
                  const DeviceMatrix &tau) {
  withArithmeticOf(type, [&]<typename T>(T) {
    Dense<T> matrix = a.read<T>();
    tau.write(factorQr(matrix));
    a.write(matrix);
  });
}

} // namespace hloc::gpusim

#endif
