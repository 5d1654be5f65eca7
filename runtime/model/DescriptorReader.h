// Copies an artifact's descriptor into records of this runtime's layout, so
// that nothing else has to know which version wrote it.

#ifndef HLOC_RUNTIME_MODEL_DESCRIPTORREADER_H
#define HLOC_RUNTIME_MODEL_DESCRIPTORREADER_H

#include "hloc/abi.h"
#include "runtime/base/Error.h"

#include <span>
#include <vector>

namespace hloc::runtime {

/// Fills a record of `knownSize` bytes, which are 0, from one of `givenSize`.
/// False if that sets a field which it has no room for.
bool copyRecord(void *to, size_t knownSize, const void *from, size_t givenSize);

class DescriptorReader {
public:
  /// What this gives lives as long as the reader and the artifact.
  Result<const hloc_artifact *> read(const hloc_artifact *artifact);

private:
  /// A record may begin with another, which grows by itself.
  const void *copy(const void *records, int64_t count,
                   int64_t hloc_abi_sizes::*kind,
                   int64_t hloc_abi_sizes::*head);
  /// Points `records` at copies, and gives those.
  template <typename Record>
  std::span<Record> adopt(const Record *&records, int64_t count,
                          int64_t hloc_abi_sizes::*kind,
                          int64_t hloc_abi_sizes::*head = nullptr);
  void adoptEntries(const hloc_abi_entry *&entries, int64_t count);
  void adoptPrograms(const hloc_abi_program *&programs, int64_t count);

  hloc_abi_sizes given = {};
  bool isUnderstood = true;
  std::vector<std::vector<std::byte>> copies;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_MODEL_DESCRIPTORREADER_H
