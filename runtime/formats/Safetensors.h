// The safetensors format. The tools use this too, so it keeps to C++20.

#ifndef HLOC_RUNTIME_FORMATS_SAFETENSORS_H
#define HLOC_RUNTIME_FORMATS_SAFETENSORS_H

#include "hloc/hloc.h"

#include <span>
#include <string>
#include <vector>

namespace hloc::runtime {

struct StoredTensor {
  std::string name;
  int32_t elementType;
  std::vector<int64_t> shape;
  /// Points into the file.
  std::string_view bytes;
};

struct Safetensors {
  static bool recognize(std::string_view file);
  static Safetensors parse(std::string_view file);
  /// What precedes the tensors' bytes, which follow in order.
  static std::string writeHeader(std::span<const hloc_tensor_info> tensors,
                                 bool areVariables);
  /// Whether the format has that type. Saved variables may have others too.
  static bool hasType(int32_t type);

  /// Empty if the file is good.
  std::string problem;
  std::vector<StoredTensor> tensors;
  /// Of hloc's own files; 0 for others.
  int64_t version = 0;
};

constexpr int64_t kVariablesFormatVersion = 1;

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_FORMATS_SAFETENSORS_H
