// A record as a line of a dump's index, which docs/debugging.md defines.

#ifndef HLOC_RUNTIME_DEBUG_RECORDJSON_H
#define HLOC_RUNTIME_DEBUG_RECORDJSON_H

#include "hloc/debug.h"

#include <string>

namespace hloc::runtime {

constexpr int kRecordVersion = 1;

std::string toJson(const hloc_record &record);

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_DEBUG_RECORDJSON_H
