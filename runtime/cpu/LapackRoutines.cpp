// The lengths of the real and integer work arrays are the minimums that each
// routine's documentation gives. A trailing 1 in a call is the length of a
// Fortran string.

#include "runtime/cpu/LapackRoutines.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <tuple>

#define LAPACK_COMPLEX_CUSTOM
#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapack.h>

/// The problem's function, with the type that lapack.h gives it for T.
#define HLOC_LAPACK(real, complex)                                             \
  reinterpret_cast<std::tuple_element_t<                                       \
      kIndex,                                                                  \
      std::tuple<decltype(&s##real##_), decltype(&d##real##_),                 \
                 decltype(&c##complex##_), decltype(&z##complex##_)>>>(        \
      problem.function)

namespace hloc::runtime {
namespace {

template <typename T>
class Solver {
  using Real = decltype(std::real(T()));
  using Complex = std::complex<Real>;
  static constexpr bool kIsComplex = std::is_same_v<T, Complex>;
  static constexpr int kIndex = 2 * kIsComplex + (sizeof(Real) == 8);

public:
  template <void (Solver::*Routine)()>
  static int solve(LapackProblem &problem) {
    Solver solver(problem);
    (solver.*Routine)();
    // The length comes as a float, which may have been rounded down.
    if (problem.isQuery)
      problem.lengths.work =
          std::max(solver.leastWork,
                   int64_t(std::ceil(
                       double(std::real(solver.answer)) *
                       (1 + double(std::numeric_limits<Real>::epsilon())))));
    return solver.info;
  }

  void getrf() {
    if (!problem.isQuery)
      HLOC_LAPACK(getrf, getrf)(&m, &n, a, &m, get<int>(1), &info);
  }

  void geqrf() {
    HLOC_LAPACK(geqrf, geqrf)(&m, &n, a, &m, get<T>(1), work, &length, &info);
  }

  void orgqr() {
    HLOC_LAPACK(orgqr, ungqr)(&m, &n, &options[0], a, &m, get<T>(1), work,
                              &length, &info);
  }

  void syevd() {
    int64_t order = n;
    need(kIsComplex ? 1 + 5 * order + 2 * order * order : 0, 3 + 5 * order);
    if (options[1] && !kIsComplex)
      leastWork = 1 + 6 * order + 2 * order * order;
    int numReals = int(problem.lengths.reals),
        numIntegers = int(problem.lengths.integers);
    if (!checkFinite(/*isTriangle=*/true))
      return;
    const char *job = getJob(options[1]), *triangle = options[0] ? "L" : "U";
    auto function = HLOC_LAPACK(syevd, heevd);
    if constexpr (kIsComplex)
      function(job, triangle, &n, a, &n, get<Real>(1), work, &length, reals,
               &numReals, integers, &numIntegers, &info, 1, 1);
    else
      function(job, triangle, &n, a, &n, get<Real>(1), work, &length, integers,
               &numIntegers, &info, 1, 1);
  }

  void gesdd() {
    int64_t k = std::min(m, n), longer = std::max(m, n);
    int64_t numReals = options[0] == HLOC_SVD_NONE
                           ? 7 * k
                           : k * std::max(5 * k + 7, 2 * longer + 2 * k + 1);
    need(kIsComplex ? numReals : 0, 8 * k);
    if (options[0] != HLOC_SVD_NONE && !kIsComplex)
      leastWork =
          4 * k * k + 6 * k + (options[0] == HLOC_SVD_FULL ? longer : k);
    if (!checkFinite())
      return;
    const char *job = &"NSA"[std::clamp(options[0], 0, 2)];
    int rowsOfVt = options[0] == HLOC_SVD_FULL ? n : int(k);
    auto function = HLOC_LAPACK(gesdd, gesdd);
    if constexpr (kIsComplex)
      function(job, &m, &n, a, &m, get<Real>(1), get<T>(2), &m, get<T>(3),
               &rowsOfVt, work, &length, reals, integers, &info, 1);
    else
      function(job, &m, &n, a, &m, get<Real>(1), get<T>(2), &m, get<T>(3),
               &rowsOfVt, work, &length, integers, &info, 1);
  }

  void geev() {
    int64_t order = n, numPacked = kIsComplex ? 0 : order * order;
    need(2 * order + (!!options[0] + !!options[1]) * numPacked, 0);
    if (!checkFinite())
      return;
    auto function = HLOC_LAPACK(geev, geev);
    if constexpr (kIsComplex) {
      function(getJob(options[0]), getJob(options[1]), &n, a, &n, get<T>(1),
               get<T>(2), &n, get<T>(3), &n, work, &length, reals, &info, 1, 1);
    } else {
      Real *left = skip(2 * order),
           *right = skip(2 * order + (options[0] ? numPacked : 0));
      function(getJob(options[0]), getJob(options[1]), &n, a, &n, reals,
               skip(n), left, &n, right, &n, work, &length, &info, 1, 1);
      if (problem.isQuery || info != 0)
        return;
      joinEigenvalues(get<Complex>(1));
      if (options[0])
        unpackVectors(left, get<Complex>(2));
      if (options[1])
        unpackVectors(right, get<Complex>(3));
    }
  }

  void gees() {
    need(2 * int64_t{n}, 0);
    if (!checkFinite())
      return;
    int numSorted = 0;
    auto function = HLOC_LAPACK(gees, gees);
    if constexpr (kIsComplex) {
      function(getJob(options[0]), "N", nullptr, &n, a, &n, &numSorted,
               get<T>(2), get<T>(1), &n, work, &length, reals, nullptr, &info,
               1, 1);
    } else {
      function(getJob(options[0]), "N", nullptr, &n, a, &n, &numSorted, reals,
               skip(n), get<T>(1), &n, work, &length, nullptr, &info, 1, 1);
      if (!problem.isQuery)
        joinEigenvalues(get<Complex>(2));
    }
  }

  void gehrd() {
    HLOC_LAPACK(gehrd, gehrd)(&n, &options[0], &options[1], a, &n, get<T>(1),
                              work, &length, &info);
  }

  void sytrd() {
    HLOC_LAPACK(sytrd, hetrd)(options[0] ? "L" : "U", &n, a, &n, get<Real>(1),
                              get<Real>(2), get<T>(3), work, &length, &info, 1);
  }

  void gtsv() {
    size_t rows = m;
    answer = Real(3 * rows);
    if (problem.isQuery)
      return;
    std::copy_n(get<T>(1), 3 * rows, work);
    HLOC_LAPACK(gtsv, gtsv)(&m, &n, work + 1, work + rows, work + 2 * rows, a,
                            &m, &info);
  }

  void geqp3() {
    need(kIsComplex ? 2 * int64_t{n} : 0, 0);
    if (!problem.isQuery)
      std::copy_n(get<int>(1), n, get<int>(2));
    auto function = HLOC_LAPACK(geqp3, geqp3);
    if constexpr (kIsComplex)
      function(&m, &n, a, &m, get<int>(2), get<T>(3), work, &length, reals,
               &info);
    else
      function(&m, &n, a, &m, get<int>(2), get<T>(3), work, &length, &info);
  }

private:
  explicit Solver(LapackProblem &problem)
      : problem(problem), m(problem.m), n(problem.n), options(problem.options),
        a(get<T>(0)), length(problem.isQuery ? -1 : int(problem.lengths.work)),
        work(problem.isQuery ? &answer : static_cast<T *>(problem.work)),
        reals(problem.isQuery ? &realAnswer
                              : static_cast<Real *>(problem.reals)),
        integers(problem.isQuery ? &integerAnswer : problem.integers) {}

  template <typename Element>
  Element *get(int buffer) const {
    return static_cast<Element *>(problem.buffers[buffer]);
  }
  Real *skip(int64_t count) const {
    return problem.isQuery ? reals : reals + count;
  }
  static const char *getJob(bool wantsVectors) {
    return wantsVectors ? "V" : "N";
  }

  void need(int64_t numReals, int64_t numIntegers) {
    problem.lengths.reals = numReals;
    problem.lengths.integers = numIntegers;
  }

  /// Otherwise the iterative routines may print, stop the process or never end.
  bool checkFinite(bool isTriangle = false) {
    for (int column = 0; column < n && !problem.isQuery; ++column) {
      const T *top = a + size_t(column) * m;
      int first = isTriangle && options[0] ? column : 0;
      int end = isTriangle && !options[0] ? column + 1 : m;
      if (!std::all_of(top + first, top + end, [](T value) {
            return std::isfinite(std::real(value)) &&
                   std::isfinite(std::imag(value));
          }))
        info = HLOC_ABI_INFO_NOT_FINITE;
    }
    return info == 0;
  }

  /// Their real and imaginary parts are at the start of `reals`.
  void joinEigenvalues(Complex *values) const {
    for (int i = 0; i < n; ++i)
      values[i] = {reals[i], reals[n + i]};
  }

  /// The two columns of a conjugate pair hold the first one's parts.
  void unpackVectors(const Real *packed, Complex *vectors) const {
    size_t order = n;
    for (size_t column = 0; column < order; ++column) {
      Real turn = reals[order + column];
      size_t first = turn < 0 ? column - 1 : column;
      for (size_t row = 0; row < order; ++row) {
        Real y = turn == 0 ? 0 : packed[(first + 1) * order + row];
        vectors[column * order + row] = {packed[first * order + row],
                                         turn < 0 ? -y : y};
      }
    }
  }

  LapackProblem &problem;
  int m, n;
  const int *options;
  T *a;
  T answer = 0;
  Real realAnswer = 0;
  int integerAnswer = 0;
  /// The documented minimum, where LAPACK's own answer may have wrapped around.
  int64_t leastWork = 0;
  int length;
  T *work;
  Real *reals;
  int *integers;
  int info = 0;
};

#define HLOC_SOLVE(T, name) Solver<T>::solve<&Solver<T>::name>
#define HLOC_ROW(routine, buffers, name, complexName)                          \
  {                                                                            \
    HLOC_ROUTINE_##routine, buffers, #name, #complexName, {                    \
      HLOC_SOLVE(float, name), HLOC_SOLVE(double, name),                       \
          HLOC_SOLVE(std::complex<float>, name),                               \
          HLOC_SOLVE(std::complex<double>, name)                               \
    }                                                                          \
  }

constexpr LapackRoutine kRoutines[] = {
    HLOC_ROW(GETRF, 2, getrf, getrf), HLOC_ROW(GEQRF, 2, geqrf, geqrf),
    HLOC_ROW(ORGQR, 2, orgqr, ungqr), HLOC_ROW(SYEVD, 2, syevd, heevd),
    HLOC_ROW(GESVD, 4, gesdd, gesdd), HLOC_ROW(GEEV, 4, geev, geev),
    HLOC_ROW(GEES, 3, gees, gees),    HLOC_ROW(GEHRD, 2, gehrd, gehrd),
    HLOC_ROW(SYTRD, 4, sytrd, hetrd), HLOC_ROW(GTSV, 2, gtsv, gtsv),
    HLOC_ROW(GEQP3, 4, geqp3, geqp3),
};

} // namespace

const LapackRoutine *findLapackRoutine(int64_t routine) {
  const LapackRoutine *found =
      std::ranges::find(kRoutines, routine, &LapackRoutine::routine);
  return found == std::end(kRoutines) ? nullptr : found;
}

} // namespace hloc::runtime
