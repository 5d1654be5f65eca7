// Joins LLVM's streams and errors to the files of support/.

#ifndef HLOC_COMPILER_IO_FILES_H
#define HLOC_COMPILER_IO_FILES_H

#include "support/ScratchFile.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

namespace hloc {

/// Writes to an OutputFile or a ScratchFile.
template <typename File>
class FileStream : public llvm::raw_ostream {
public:
  explicit FileStream(File &file) : file(file) { SetBufferSize(1 << 16); }
  ~FileStream() override { flush(); }

private:
  void write_impl(const char *bytes, size_t size) override {
    file.write({bytes, size});
    written += size;
  }
  uint64_t current_pos() const override { return written; }

  File &file;
  uint64_t written = 0;
};

inline llvm::Error getError(const ScratchFile &file) {
  if (file.getProblem().empty())
    return llvm::Error::success();
  return llvm::createStringError(file.getProblem());
}

/// What another program wrote there. Empty if that cannot be read.
inline std::string readBack(const ScratchFile &file) {
  auto content = llvm::MemoryBuffer::getFile(file.getPath());
  return content ? (*content)->getBuffer().str() : "";
}

} // namespace hloc

#endif // HLOC_COMPILER_IO_FILES_H
