/* The element types of tensors. Shared by the C API and the artifact ABI. */

#ifndef HLOC_ELEMENT_TYPE_H
#define HLOC_ELEMENT_TYPE_H

/* Rows of (enumerator, value, MLIR spelling, bytes in memory). Values never
 * change. A type of fewer than 8 bits takes one byte and sits in its low bits,
 * as in ml_dtypes. A complex number is its real part, then its imaginary. */
#define HLOC_ELEMENT_TYPES(ROW)                                                \
  ROW(HLOC_I1, 1, "i1", 1)                                                     \
  ROW(HLOC_I2, 2, "i2", 1)                                                     \
  ROW(HLOC_I4, 3, "i4", 1)                                                     \
  ROW(HLOC_I8, 4, "i8", 1)                                                     \
  ROW(HLOC_I16, 5, "i16", 2)                                                   \
  ROW(HLOC_I32, 6, "i32", 4)                                                   \
  ROW(HLOC_I64, 7, "i64", 8)                                                   \
  ROW(HLOC_UI2, 8, "ui2", 1)                                                   \
  ROW(HLOC_UI4, 9, "ui4", 1)                                                   \
  ROW(HLOC_UI8, 10, "ui8", 1)                                                  \
  ROW(HLOC_UI16, 11, "ui16", 2)                                                \
  ROW(HLOC_UI32, 12, "ui32", 4)                                                \
  ROW(HLOC_UI64, 13, "ui64", 8)                                                \
  ROW(HLOC_F16, 14, "f16", 2)                                                  \
  ROW(HLOC_BF16, 15, "bf16", 2)                                                \
  ROW(HLOC_F32, 16, "f32", 4)                                                  \
  ROW(HLOC_F64, 17, "f64", 8)                                                  \
  ROW(HLOC_C64, 18, "complex<f32>", 8)                                         \
  ROW(HLOC_C128, 19, "complex<f64>", 16)                                       \
  ROW(HLOC_F4E2M1FN, 20, "f4E2M1FN", 1)                                        \
  ROW(HLOC_F6E2M3FN, 21, "f6E2M3FN", 1)                                        \
  ROW(HLOC_F6E3M2FN, 22, "f6E3M2FN", 1)                                        \
  ROW(HLOC_F8E3M4, 23, "f8E3M4", 1)                                            \
  ROW(HLOC_F8E4M3, 24, "f8E4M3", 1)                                            \
  ROW(HLOC_F8E4M3FN, 25, "f8E4M3FN", 1)                                        \
  ROW(HLOC_F8E4M3FNUZ, 26, "f8E4M3FNUZ", 1)                                    \
  ROW(HLOC_F8E4M3B11FNUZ, 27, "f8E4M3B11FNUZ", 1)                              \
  ROW(HLOC_F8E5M2, 28, "f8E5M2", 1)                                            \
  ROW(HLOC_F8E5M2FNUZ, 29, "f8E5M2FNUZ", 1)                                    \
  ROW(HLOC_F8E8M0FNU, 30, "f8E8M0FNU", 1)

typedef enum hloc_element_type {
#define HLOC_ELEMENT_TYPE_ENUMERATOR(name, value, spelling, bytes) name = value,
  HLOC_ELEMENT_TYPES(HLOC_ELEMENT_TYPE_ENUMERATOR)
#undef HLOC_ELEMENT_TYPE_ENUMERATOR
} hloc_element_type;

#endif /* HLOC_ELEMENT_TYPE_H */
