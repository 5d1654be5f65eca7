// The choices that tuning has made, and the JSON file that keeps them:
//
//   {"version": 1, "choices": [
//     {"gpu": "...", "library": "...", "problem": "...", "choice": "..."}]}

#ifndef HLOC_RUNTIME_CUDA_TUNINGFILE_H
#define HLOC_RUNTIME_CUDA_TUNINGFILE_H

#include "runtime/base/Error.h"

#include <vector>

namespace hloc::runtime {

struct TuningKey {
  bool operator==(const TuningKey &) const = default;

  std::string gpu, library, problem;
};

class TuningFile {
public:
  /// With an empty path, the choices last as long as this object.
  explicit TuningFile(std::string path) : path(std::move(path)) {}

  /// Empty if there is none. A file that does not exist holds no choices.
  Result<std::string> find(const TuningKey &key);
  /// The file is replaced whole, and keeps what others have added to it.
  Status add(const TuningKey &key, const std::string &choice);

private:
  struct Row {
    TuningKey key;
    std::string choice;
  };

  void put(Row row);
  Status read();
  Status write() const;

  std::string path;
  bool wasRead = false;
  std::vector<Row> rows;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_CUDA_TUNINGFILE_H
