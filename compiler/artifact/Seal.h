#ifndef HLOC_COMPILER_ARTIFACT_SEAL_H
#define HLOC_COMPILER_ARTIFACT_SEAL_H

#include "hloc/seal.h"

#include "llvm/Support/raw_ostream.h"

namespace hloc {

/// Passes an artifact on to `file`, and can then end it with an hloc_seal.
class SealingStream : public llvm::raw_ostream {
public:
  /// The weights follow the first `imageSize` bytes.
  SealingStream(llvm::raw_ostream &file, size_t imageSize)
      : raw_ostream(/*unbuffered=*/true), file(file),
        limit(imageSize + HLOC_SEAL_WEIGHT_BYTES) {}

  void writeSeal() {
    hloc_seal seal = {start.size(),
                      hloc_seal_checksum(start.data(), start.size()),
                      HLOC_SEAL_VERSION};
    std::memcpy(seal.magic, HLOC_SEAL_MAGIC, sizeof(seal.magic));
    file.write(reinterpret_cast<const char *>(&seal), sizeof(seal));
  }

private:
  void write_impl(const char *bytes, size_t size) override {
    start.append(bytes, std::min(size, limit - start.size()));
    file.write(bytes, size);
  }
  uint64_t current_pos() const override { return file.tell(); }

  llvm::raw_ostream &file;
  size_t limit;
  std::string start;
};

} // namespace hloc

#endif // HLOC_COMPILER_ARTIFACT_SEAL_H
