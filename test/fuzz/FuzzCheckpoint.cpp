// The index of a TensorFlow checkpoint. Checksums would turn away nearly every
// mutation, so the input is also taken as one block of an otherwise sound
// index.

#include "compiler/import/tensorflow/model/Checkpoint.h"
#include "test/fuzz/Fuzzer.h"

#include "llvm/Support/EndianStream.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/LEB128.h"

namespace hloc {

/// `block` ends in its kind of compression. Gives its offset and size.
static std::string addBlock(llvm::raw_string_ostream &file, StringRef block) {
  std::string handle;
  llvm::raw_string_ostream stream(handle);
  llvm::encodeULEB128(file.tell(), stream);
  llvm::encodeULEB128(block.size() - 1, stream);
  file << block;
  llvm::support::endian::write(file, tf::getMaskedChecksum(block),
                               llvm::endianness::little);
  return handle;
}

static std::string makeIndex(StringRef block) {
  const std::string ending(5, '\0');
  std::string index;
  llvm::raw_string_ostream file(index);
  std::string data = addBlock(file, block);
  std::string entry = {0, 0, char(data.size())};
  std::string footer = addBlock(file, ending);
  footer += addBlock(file, entry + data + ending);
  footer.resize(40);
  file << footer << "\x57\xFB\x80\x8B\x24\x75\x47\xDB";
  return index;
}

static void save(const std::string &path, StringRef content) {
  std::error_code error;
  llvm::raw_fd_ostream(path, error) << content;
}

void fuzz(std::string_view bytes) {
  static MLIRContext context(MLIRContext::Threading::DISABLED);
  tf::readSortedTable(bytes);
  std::string index = bytes.empty() ? "" : makeIndex(bytes);
  std::optional<tf::SortedTable> table = tf::readSortedTable(index);
  if (!table)
    return;
  std::string prefix = "checkpoint-" + std::to_string(getpid());
  save(prefix + ".index", index);
  save(prefix + ".data-00000-of-00001", std::string(256, '\0'));
  auto checkpoint = tf::Checkpoint::open(prefix);
  if (!checkpoint)
    return llvm::consumeError(checkpoint.takeError());
  for (auto &[key, entry] : *table)
    for (StringRef slice :
         {StringRef(), StringRef("4 6 0,2:-"), StringRef(key)})
      llvm::consumeError(checkpoint->read(&context, key, slice).takeError());
}

} // namespace hloc
