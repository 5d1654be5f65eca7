/* The library calls of abi.h: each routine's buffers and parameters. Types are
 * hloc_element_type. Parameters are only appended, and 0 means what their
 * absence did. */

#ifndef HLOC_ABI_ROUTINES_H
#define HLOC_ABI_ROUTINES_H

#include <stdint.h>

/* Matrices are dense and column-major, as the libraries have them, and those
 * of a batch follow one another. No size is 0. */
typedef enum hloc_abi_routine {
  /* C = op(A) op(B), through cuBLASLt. C is m x n.
   * Buffers: A, B, C, scratch. Parameters: hloc_abi_gemm. */
  HLOC_ROUTINE_GEMM = 1,
  /* Cholesky factorization in place, through cuSOLVER. The other triangle is
   * left undefined. info is i32[batch]: 0, or the leading minor that failed.
   * Buffers: A, scratch, info. Parameters: hloc_abi_potrf. */
  HLOC_ROUTINE_POTRF = 2,
  /* Solves op(A) X = B (left) or X op(A) = B in place in B, which is m x n,
   * through cuBLAS.
   * Buffers: A, B, scratch. Parameters: hloc_abi_trsm. */
  HLOC_ROUTINE_TRSM = 3,

  /* The solvers mean what LAPACK's routines of the same names do, and call
   * LAPACK on a CPU. Each overwrites its first buffer, A, which is m x n; k is
   * min(m, n). Vectors that are not asked for have a buffer of 1 x 1.
   * Buffers: A, those listed, scratch, info (i32[batch]).
   * Parameters: hloc_abi_decomposition, whose options are 0 unless listed. */
  HLOC_ROUTINE_GETRF = 4, /* pivots[k] */
  HLOC_ROUTINE_GEQRF = 5, /* tau[k] */
  HLOC_ROUTINE_ORGQR = 6, /* tau, only read. Option: its length. */
  HLOC_ROUTINE_SYEVD = 7, /* w[n]. Options: lower, vectors. */
  /* s[k], U, V^H. Option: hloc_abi_svd_vectors. A GPU needs m >= n. */
  HLOC_ROUTINE_GESVD = 8,
  /* On a GPU only: s[k], U and V, which are square or have k columns, even if
   * they are not asked for. Options: vectors, k columns. */
  HLOC_ROUTINE_GESVDJ = 9,
  /* The rest are on a CPU only. */
  HLOC_ROUTINE_GEEV = 10,  /* w[n], VL, VR, all complex. Options: VL, VR. */
  HLOC_ROUTINE_GEES = 11,  /* VS, complex w[n]. Option: VS. */
  HLOC_ROUTINE_GEHRD = 12, /* tau[n]. Options: ilo, ihi. */
  HLOC_ROUTINE_SYTRD = 13, /* d[n], e[n], tau[n]. Option: lower. */
  /* A is the right side. The lower, main and upper diagonals, only read, as
   * one array of 3m, of which the first and the last element are ignored. */
  HLOC_ROUTINE_GTSV = 14,
  HLOC_ROUTINE_GEQP3 = 15, /* jpvt[n] as it is given and as it ends, tau[k] */

  /* Unscaled Fourier transforms of row-major arrays, through cuFFT. One from
   * complex to real needs a Hermitian input, and destroys it.
   * Buffers: input, output, scratch. Parameters: hloc_abi_fft. */
  HLOC_ROUTINE_FFT = 16,

  /* Cross-correlation and its gradients, through cuDNN. These arrays are
   * row-major: x is [n, sizes..., c], w is [k, sizes..., c / groups] and y is
   * [n, sizes..., k].
   * Buffers: those listed, scratch. Parameters: hloc_abi_convolution. */
  HLOC_ROUTINE_CONV_FORWARD = 17,         /* x, w, y */
  HLOC_ROUTINE_CONV_BIAS = 18,            /* x, w, bias[k], y; has the ReLU */
  HLOC_ROUTINE_CONV_BACKWARD_DATA = 19,   /* y, w, x */
  HLOC_ROUTINE_CONV_BACKWARD_FILTER = 20, /* x, y, w */

  /* HLOC_ROUTINE_GEMM, adding a vector to each column.
   * Buffers: A, B, bias[m], C, scratch. */
  HLOC_ROUTINE_GEMM_BIAS = 21,
  /* softmax(scale q k' + bias) v, through cuDNN. The result is row-major:
   * [batch, queries, heads, features].
   * Buffers: q, k, v, any bias, the result, scratch.
   * Parameters: hloc_abi_attention. */
  HLOC_ROUTINE_ATTENTION = 22,

  /* From version 3. Moves data between the devices of a sharded program.
   * Buffers: the operand, and the result unless it overwrites that.
   * Parameters: hloc_abi_collective. On a GPU it runs beside what follows,
   * until the next wait. */
  HLOC_ROUTINE_COLLECTIVE = 23,
  HLOC_ROUTINE_COLLECTIVE_WAIT = 24
} hloc_abi_routine;

/* Where matrices lie in their buffer, in elements. */
typedef struct hloc_abi_matrix_layout {
  int64_t offset, column_stride, batch_stride;
} hloc_abi_matrix_layout;

/* How much of a dimension a run needs: `factor` elements for each `unit` of the
 * size in `row` of the program's size table, and for what is left of it. Row 0
 * stands for all of the dimension. More may be computed. */
typedef struct hloc_abi_extent {
  int64_t row, unit, factor;
} hloc_abi_extent;

typedef struct hloc_abi_gemm {
  int64_t input_type, output_type, batch, m, n, k;
  int64_t transpose_a, transpose_b, allow_tf32;
  hloc_abi_matrix_layout a, b, c;
  hloc_abi_extent batch_extent, m_extent, n_extent;
} hloc_abi_gemm;

typedef struct hloc_abi_potrf {
  int64_t type, batch, n, is_lower;
} hloc_abi_potrf;

typedef enum hloc_abi_transpose {
  HLOC_TRANSPOSE_NONE = 0,
  HLOC_TRANSPOSE_PLAIN = 1,
  HLOC_TRANSPOSE_ADJOINT = 2
} hloc_abi_transpose;

typedef struct hloc_abi_trsm {
  int64_t type, batch, m, n, is_left, is_lower;
  int64_t transpose; /* hloc_abi_transpose */
  int64_t has_unit_diagonal;
} hloc_abi_trsm;

typedef enum hloc_abi_svd_vectors {
  HLOC_SVD_NONE = 0,
  HLOC_SVD_THIN = 1, /* U is m x k, and V^H is k x n. */
  HLOC_SVD_FULL = 2
} hloc_abi_svd_vectors;

typedef struct hloc_abi_decomposition {
  int64_t type, batch, m, n, options[2];
} hloc_abi_decomposition;

/* The info of an iterative solver for a matrix that is not finite: what LAPACK
 * says of a bad fourth argument. */
#define HLOC_ABI_INFO_NOT_FINITE (-4)

typedef enum hloc_abi_fft_kind {
  HLOC_FFT_FORWARD = 0,
  HLOC_FFT_INVERSE = 1,
  HLOC_FFT_FROM_REAL = 2,
  HLOC_FFT_TO_REAL = 3
} hloc_abi_fft_kind;

typedef struct hloc_abi_fft {
  int64_t complex_type;
  int64_t kind;                    /* hloc_abi_fft_kind */
  int64_t batch, rank, lengths[3]; /* The first `rank` count. */
} hloc_abi_fft;

/* Its size in each array, its steps, and the padding of x. */
typedef struct hloc_abi_convolution_axis {
  int64_t x, w, y, stride, dilation, before, after;
} hloc_abi_convolution_axis;

typedef struct hloc_abi_convolution {
  int64_t type, allow_tf32, has_relu, n, c, k, groups;
  int64_t rank; /* 2 or 3: how many of the axes count. */
  hloc_abi_convolution_axis axes[3];
} hloc_abi_convolution;

/* In elements. A head's features are contiguous. */
typedef struct hloc_abi_heads_layout {
  int64_t offset, batch_stride, head_stride, position_stride;
} hloc_abi_heads_layout;

typedef struct hloc_abi_attention {
  int64_t type, batch, heads, key_heads, queries, keys;
  int64_t depth;      /* The features of q and k. */
  int64_t features;   /* Of v. */
  int64_t is_causal;  /* Later keys are masked. */
  int64_t scale_bits; /* Of an f32. */
  hloc_abi_heads_layout q, k, v;
  /* The type is 0 if there is no bias. Each of its sizes may be 1. */
  int64_t bias_type, bias_batch, bias_heads, bias_queries;
} hloc_abi_attention;

/* A buffer of pieces has one for each member of the group, in their order. */
typedef enum hloc_abi_collective_kind {
  HLOC_COLLECTIVE_ALL_SUM = 1, /* Of f32, f64, i32 or i64. */
  HLOC_COLLECTIVE_ALL_MAX = 2, /* Of i32 or i64. */
  /* Each member gets the sum of the pieces that are meant for it. */
  HLOC_COLLECTIVE_SUM_SCATTER = 3,
  HLOC_COLLECTIVE_ALL_GATHER = 4,
  HLOC_COLLECTIVE_ALL_TO_ALL = 5,
  /* Each device gets the operand of its source, or zeros if it has none. */
  HLOC_COLLECTIVE_PERMUTE = 6
} hloc_abi_collective_kind;

/* An axis is a size and a stride: device d lies at d / stride % size along it.
 * The places along a list of axes are the digits of an index, the highest
 * first. Devices that differ only in that index are a group.
 *
 * In a permute, a device whose index along `from` is i in [begin, end) has the
 * member step * i + shift of its group as its source, modulo the group's size.
 *
 * A table stands in for the axes. It lists the groups, or each device's source
 * or -1. */
typedef struct hloc_abi_collective {
  int64_t lists; /* The parameter at which axes, `from` and table follow. */
  int64_t kind;  /* hloc_abi_collective_kind */
  int64_t type, group_size;
  int64_t num_axes, num_from, table_size;
  int64_t step, shift, begin, end;
} hloc_abi_collective;

#endif /* HLOC_ABI_ROUTINES_H */
