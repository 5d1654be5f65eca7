// What precedes the elements in a .npy file.

#ifndef HLOC_RUNTIME_FORMATS_NPYHEADER_H
#define HLOC_RUNTIME_FORMATS_NPYHEADER_H

#include "hloc/element_type.h"

#include <cstdint>
#include <span>
#include <string>

namespace hloc::runtime {

struct NumpyType {
  hloc_element_type type;
  std::string_view code;
};

inline constexpr NumpyType kNumpyTypes[] = {
    {HLOC_I1, "b1"},   {HLOC_I8, "i1"},   {HLOC_I16, "i2"},  {HLOC_I32, "i4"},
    {HLOC_I64, "i8"},  {HLOC_UI8, "u1"},  {HLOC_UI16, "u2"}, {HLOC_UI32, "u4"},
    {HLOC_UI64, "u8"}, {HLOC_F16, "f2"},  {HLOC_F32, "f4"},  {HLOC_F64, "f8"},
    {HLOC_C64, "c8"},  {HLOC_C128, "c16"}};

/// A type that NumPy lacks is void of `elementSize` bytes.
std::string makeNpyHeader(int32_t type, size_t elementSize,
                          std::span<const int64_t> shape);

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_FORMATS_NPYHEADER_H
