#ifndef HLOC_PASSES_PLACEMENT_DEVICENAMES_H
#define HLOC_PASSES_PLACEMENT_DEVICENAMES_H

#include "ir/base/Support.h"

namespace hloc {

/// "cpu" or "gpu:N", from that or from any of TensorFlow's spellings, such as
/// "/job:localhost/replica:0/task:0/device:GPU:1". Empty if it names no kind of
/// device; nothing if it is malformed, or names a kind that hloc lacks.
std::optional<std::string> parseDeviceName(StringRef spelling);

} // namespace hloc

#endif // HLOC_PASSES_PLACEMENT_DEVICENAMES_H
