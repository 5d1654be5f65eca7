#include "runtime/formats/NpyHeader.h"

#include "runtime/base/Error.h"

#include <cinttypes>

namespace hloc::runtime {

std::string makeNpyHeader(int32_t type, size_t elementSize,
                          std::span<const int64_t> shape) {
  constexpr size_t kAlignment = 64, kPreambleSize = 10;
  std::string descriptor = format("|V%zu", elementSize);
  for (const NumpyType &known : kNumpyTypes)
    if (known.type == type)
      descriptor.assign(elementSize == 1 ? "|" : "<").append(known.code);
  // The magic, version 1.0, and room for the length of the rest.
  std::string text =
      format("\x93NUMPY\1...{'descr': '%s', 'fortran_order': False, 'shape': (",
             descriptor.c_str());
  for (size_t i = 0; i < shape.size(); ++i)
    text += format("%s%" PRId64, i ? ", " : "", shape[i]);
  text += shape.size() == 1 ? ",), }" : "), }";
  text.append(kAlignment - 1 - text.size() % kAlignment, ' ');
  text += '\n';
  size_t length = text.size() - kPreambleSize;
  text[7] = 0;
  text[8] = static_cast<char>(length);
  text[9] = static_cast<char>(length >> 8);
  return text;
}

} // namespace hloc::runtime
