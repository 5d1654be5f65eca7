#ifndef HLOC_COMPILER_ARTIFACT_SEAL_H
#define HLOC_COMPILER_ARTIFACT_SEAL_H

#include "hloc/seal.h"

#include "llvm/Support/raw_ostream.h"

namespace hloc {

/// Passes an artifact on to `file`, and can then end it with an hloc_seal.
class SealingStream : public llvm::raw_ostream {
public:
  explicit SealingStream(llvm::raw_ostream &file)
      : raw_ostream(/*unbuffered=*/true), file(file) {}

  void writeSeal() {
    if (!block.empty())
      addBlock();
    hloc_seal seal = {file.tell(), checksum, HLOC_SEAL_VERSION};
    std::memcpy(seal.magic, HLOC_SEAL_MAGIC, sizeof(seal.magic));
    file.write(reinterpret_cast<const char *>(&seal), sizeof(seal));
  }

private:
  void write_impl(const char *bytes, size_t size) override {
    file.write(bytes, size);
    for (llvm::StringRef rest(bytes, size); !rest.empty();) {
      size_t room = HLOC_SEAL_BLOCK_SIZE - block.size();
      block += rest.take_front(room);
      rest = rest.substr(room);
      if (block.size() == HLOC_SEAL_BLOCK_SIZE)
        addBlock();
    }
  }
  uint64_t current_pos() const override { return file.tell(); }

  void addBlock() {
    checksum = hloc_seal_add_block(checksum, block.data(), block.size());
    block.clear();
  }

  llvm::raw_ostream &file;
  std::string block;
  uint64_t checksum = 0;
};

} // namespace hloc

#endif // HLOC_COMPILER_ARTIFACT_SEAL_H
