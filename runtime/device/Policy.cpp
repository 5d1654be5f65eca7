#include "runtime/device/Policy.h"

#include <cstdlib>
#include <strings.h>

namespace hloc::runtime {

static bool isSetTo(const char *variable, const char *digit, const char *word) {
  const char *value = secure_getenv(variable);
  return value &&
         (strcasecmp(value, digit) == 0 || strcasecmp(value, word) == 0);
}

Policy::Policy(const hloc_artifact &artifact,
               const hloc_session_options &options) {
  static const bool kAsksDeterminism =
      isSetTo("HLOC_DETERMINISTIC", "1", "true") ||
      isSetTo("TF_CUDNN_DETERMINISTIC", "1", "true");
  static const bool kForbidsTuning =
      isSetTo("TF_CUDNN_USE_AUTOTUNE", "0", "false");
  static const bool kForbidsGraphs = isSetTo("HLOC_CUDA_GRAPHS", "0", "false");
  static const std::string kDefaultFile = [] {
    const char *path = secure_getenv("HLOC_TUNING_FILE");
    return std::string(path ? path : "");
  }();

  pythonPath = options.python_path ? options.python_path : "";
  if (options.allocator)
    allocator = *options.allocator;
  usesGraphs = !kForbidsGraphs;
  isDeterministic =
      artifact.deterministic || options.deterministic || kAsksDeterminism;
  if (options.has_seed || isDeterministic)
    seed = options.has_seed ? options.seed : 0;
  autotunes = !isDeterministic && !options.no_autotune && !kForbidsTuning;
  if (autotunes)
    tuningFile = options.tuning_file ? options.tuning_file : kDefaultFile;
}

} // namespace hloc::runtime
