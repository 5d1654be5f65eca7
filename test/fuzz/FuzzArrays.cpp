// .npz, .npy and .safetensors files, and what is then done with their arrays.

#include "test/fuzz/Fuzzer.h"
#include "tools/cli/arrays/Elements.h"

#include <sstream>

void hloc::fuzz(std::string_view bytes) {
  auto arrays = cli::parseArrays("x.npy", {bytes});
  if (!arrays.ok())
    return;
  std::ostringstream notes;
  for (const cli::Array &array : *arrays)
    for (int32_t type : {array.type, int32_t{HLOC_F32}, int32_t{HLOC_UI8}}) {
      cli::Array copy = array;
      if (cli::isConvertible(copy, type) && type != cli::Array::kVoid &&
          cli::convert(copy, type, notes).ok() && cli::align(copy).ok())
        notes << cli::previewElements(copy);
    }
}
