"""Elementwise ops, reductions, products and matrices."""

from functools import partial
from itertools import product

import numpy as np

from .values import Cases, call, each, family, given, gradients, ints, normal, phasors, positive, tf

BOTH = (False, True)


@family
def functions() -> Cases:
    x, y, p = normal(6), normal(6), positive(6)
    odd = given([0, -0.0, 0.5, 1.5, -2.5, np.inf, -np.inf, np.nan])
    yield each("Acos Atanh Digamma Inv Lgamma", p), call("Acosh", p + 1), call("Digamma", x * 3)
    yield each("Asinh BesselI1e Cosh Sinh Tan OnesLike Erfc Expm1", x * 3)
    yield each("IsInf IsFinite Rint Round Sign Softplus Relu Relu6 Elu Selu Sigmoid", odd)
    yield each("Div Mod FloorMod FloorDiv TruncateMod NextAfter Atan2 InvGrad", x, y)
    yield each("EluGrad SeluGrad SoftplusGrad SoftsignGrad Relu6Grad", x, y * 5)
    yield each("MulNoNan DivNoNan Xdivy Xlogy Maximum Minimum Pow", odd[:, None], odd)
    yield call("Zeta", p + 1, p), call("Polygamma", given([0, 1, 2, 3, 1, 2]), p + 1)
    yield call("ApproximateEqual", x, y, tolerance=1.0), call("LeakyRelu", x, alpha=2.0)
    yield call("LeakyReluGrad", y, x, alpha=-1.0), call("ClipByValue", x, -p, p)
    yield call("AccumulateNV2", [x, y, p], shape=[6])
    yield each("Equal NotEqual", x, normal(4), incompatible_shape_error=False)
    yield call("Select", given([1, 0], bool), normal(2, 3), normal(2, 3))
    yield each("DebugGradientIdentity DeepCopy GuaranteeConst PreventGradient Snapshot", x)
    yield call("EnsureShape", x, [None]), call("CheckNumericsV2", x, "x")
    for dtype in (np.int8, np.int32, np.int64, np.uint8):
        a, b = (given(np.array(v).astype(dtype), dtype) for v in ([7, -7, 7, -7], [2, 2, -3, -3]))
        yield each("Div FloorDiv FloorMod TruncateDiv LeftShift RightShift", a, b)
        yield each("Invert PopulationCount", a), call("LeftShift", a, a * a * b)
    a = ints([7, -7, 0, -2])
    yield call("Mod", a, -3), call("Pow", a, ints([2, 3, 0, 5])), each("Sign Relu6 Abs Square", a)
    yield [call("Cast", x * 50, t) for t in (tf.bool, tf.int16, tf.complex128, tf.float16)]
    yield call("Bitcast", a, tf.uint8), call("Bitcast", tf.reshape(a, [2, 2]), tf.int64)
    z, w = phasors(4), phasors(4)
    yield each("Sign Sqrt Rsqrt Exp Expm1 Log Log1p Tanh Sigmoid Reciprocal Square Angle", z)
    yield each("Sin Cos Tan Sinh Cosh Asinh Acosh Atanh", z)
    yield each("Pow SquaredDifference DivNoNan MulNoNan Xlogy Xdivy Xlog1py", z, w)
    yield each("TanhGrad SigmoidGrad SqrtGrad RsqrtGrad ReciprocalGrad", z, w)
    yield gradients(tf.tanh, z), gradients(tf.sigmoid, z), gradients(tf.sqrt, z)
    yield [call("ToBool", value) for value in (x, x[:0], ints(0))]
    yield call("Cast", z, tf.float32)


@family
def reductions() -> Cases:
    x, ties = normal(2, 3, 4), ints([[3, -1, 3, -7], [0, 0, 5, 5]])
    yield each("EuclideanNorm Prod Mean Min", x, [-1, 0], keep_dims=True)
    yield each("EuclideanNorm Mean Prod", ties, 1), each("EuclideanNorm Mean", phasors(2, 3), 0)
    yield each("Sum Max Min Prod Mean", x[:0], 0), call("Sum", x, np.zeros(0, np.int32))
    yield call("Mean", given([100, 100, 101], np.int8), 0)
    yield each("ArgMax ArgMin", ties, -1, output_type=tf.int32), call("ArgMax", ties > 0, 1)
    for exclusive, reverse in product(BOTH, BOTH):
        yield each(
            "Cumsum Cumprod CumulativeLogsumexp", x, -2, exclusive=exclusive, reverse=reverse
        )
    yield call("CumulativeLogsumexp", given([-np.inf, -np.inf, 200, 201, np.inf]), 0)
    yield call("HistogramFixedWidth", x, given([-1, 1]), 5)
    yield call("TopKV2", ties, 3, index_type=tf.int64), call("TopKV2", x, 0)
    yield call("NthElement", x, 1, reverse=True), call("L2Loss", x)
    scores = given([[1, 1, 0], [np.nan, 2, 1], [3, 2, 1], [1, 2, 3]])
    yield call("InTopK", scores, ints([1, 1, 2, 5]), k=1)
    order, wanted = given([[1, 3, 3, 7]]), given([[0, 3, 9]])
    yield each("LowerBound UpperBound", order, wanted, out_type=tf.int64)
    yield call("Bincount", ints([[1, 1], [5, 0]]), 3, tf.zeros(0, tf.int64))
    yield tf.math.bincount(ints([1, 1, 5]), minlength=4, maxlength=4)
    # A loop finds the axes.
    yield tf.norm(x, 2, [-2, -1])
    yield call("Bincount", ints([1, 1, 5, 0]), 3, normal(4))
    yield call("DenseBincount", ints([1, 1, 2]), 4, tf.zeros(0), binary_output=True)


@family
def products() -> Cases:
    a, b = phasors(2, 1, 3, 3), phasors(2, 3, 3)
    for left, right in product(BOTH, BOTH):
        yield call("BatchMatMulV3", a, b, tf.complex64, adj_x=left, adj_y=right)
        yield call("MatMul", a[0, 0], b[0], transpose_a=left, transpose_b=right)
        where = given([[0, 1], [2, 1], [2, 2]], np.int64)
        yield call("SparseTensorDenseMatMul", where, b[1, 0], [3, 3], b[0], left, right)
        yield call("MatrixTriangularSolve", a + 3, b, lower=left, adjoint=right)
    small = given([[100, -100], [7, 127]], np.int8)
    yield call("BatchMatMulV3", small, small, tf.int32)
    yield call("SparseMatMul", normal(3, 2), normal(3, 4), transpose_a=True, a_is_sparse=True)
    yield (
        tf.einsum("iij,kj->ki", normal(2, 2, 3), normal(4, 3)),
        tf.einsum("ij,k->", a[0, 0], b[0, 0]),
    )
    z, x = phasors(2, 2, 3, 4) / 8, normal(2, 3, 4) / 8
    yield each("FFT3D IFFT2D IFFT3D", z)
    for lengths in ([2, 3, 4], [1, 4, 5], [3, 2, 2]):
        yield tf.signal.rfft2d(x, lengths[1:]), tf.signal.irfft(z, lengths[2:])
        spectrum = tf.signal.rfft3d(x, lengths)
        yield spectrum, tf.signal.irfft3d(spectrum, lengths), tf.signal.irfft2d(z, lengths[1:])
    m = normal(2, 3, 4)
    yield call("MatrixDiag", m[0]), call("MatrixDiagPart", m), call("MatrixSetDiag", m, m[..., 0])
    band = call("MatrixDiagPartV2", m, [-1, 2], 9.0)
    yield band, call("MatrixSetDiagV2", m, band, [-1, 2])
    yield call("MatrixDiagV2", band, [-1, 2], 3, 4, 7.0), call("MatrixDiagV2", m[0], 1, -1, 6, 7.0)
    for align in ("LEFT_LEFT", "RIGHT_RIGHT"):
        yield call("MatrixDiagV3", m[:, :2], [-2, -1], -1, -1, 7.0, align=align)
    yield call("MatrixBandPart", m, ints(1), ints(-1)), call("ConjugateTranspose", b, [2, 0, 1])
    square = b + 6 * tf.eye(3, dtype=tf.complex64)
    yield call("MatrixInverse", square, adjoint=True), call("LogMatrixDeterminant", square)
    yield call("Lu", square, output_idx_type=tf.int64), tf.linalg.solve(square, b, adjoint=True)
    yield tf.linalg.cholesky(tf.matmul(square, square, adjoint_b=True))
    values, vectors = tf.linalg.eig(normal(2, 3, 3))
    yield vectors * values[:, None] @ tf.linalg.inv(vectors), tf.sort(tf.abs(tf.linalg.eigvals(b)))
    yield call("TridiagonalSolve", m + [[0], [5], [0]], normal(2, 4, 2))
    spd = positive(3, 3) + 3 * tf.eye(3)
    for op in (tf.linalg.cholesky, tf.linalg.inv, tf.linalg.det, partial(tf.linalg.solve, spd)):
        yield gradients(op, spd)
