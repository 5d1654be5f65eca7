#include "compiler/import/tensorflow/model/SortedTable.h"

#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/Endian.h"

#include <array>
#include <bit>
#include <snappy.h>

namespace hloc::tf {

using llvm::StringRef;
using llvm::support::endian::read32le;
using llvm::support::endian::read64le;

/// Entry [k][b] is the remainder of byte b followed by k zero bytes.
constexpr auto kRemainders = [] {
  constexpr uint32_t kCastagnoli = 0x82F63B78;
  std::array<std::array<uint32_t, 256>, 8> tables = {};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t remainder = byte;
    for (auto &table : tables) {
      for (int bit = 0; bit < 8; ++bit)
        remainder = (remainder >> 1) ^ (remainder & 1 ? kCastagnoli : 0);
      table[byte] = remainder;
    }
  }
  return tables;
}();

uint32_t getMaskedChecksum(StringRef bytes) {
  uint32_t sum = ~0u;
  for (; bytes.size() >= 8; bytes = bytes.drop_front(8)) {
    uint64_t word = read64le(bytes.data()) ^ sum;
    sum = 0;
    for (int i = 0; i < 8; ++i)
      sum ^= kRemainders[7 - i][uint8_t(word >> (8 * i))];
  }
  for (uint8_t byte : bytes.bytes())
    sum = (sum >> 8) ^ kRemainders[0][uint8_t(sum ^ byte)];
  return std::rotr(~sum, 15) + 0xA282EAD8;
}

namespace {
/// Once a read has passed the end, every read gives nothing.
class Reader {
public:
  explicit Reader(StringRef bytes) : data(bytes, /*IsLittleEndian=*/true, 8) {}
  ~Reader() { llvm::consumeError(cursor.takeError()); }

  bool isValid() { return bool(cursor); }
  bool hasMore() { return isValid() && !data.eof(cursor); }
  uint64_t readVarint() { return data.getULEB128(cursor); }
  StringRef readBytes(uint64_t count) { return data.getBytes(cursor, count); }

private:
  llvm::DataExtractor data;
  llvm::DataExtractor::Cursor cursor{0};
};
} // namespace

static std::optional<std::string> expandSnappy(StringRef bytes) {
  std::string text;
  // Checked first, since a damaged length would be allocated.
  if (snappy::IsValidCompressedBuffer(bytes.data(), bytes.size()) &&
      snappy::Uncompress(bytes.data(), bytes.size(), &text))
    return text;
  return std::nullopt;
}

/// Adds the entries of the block whose offset and size `handle` reads next.
static bool readBlock(StringRef file, Reader &handle, SortedTable &table) {
  // The block is followed by its kind of compression and a checksum of both.
  uint64_t offset = handle.readVarint(), size = handle.readVarint();
  StringRef stored = file.substr(offset);
  if (!handle.isValid() || stored.size() < 5 || size > stored.size() - 5 ||
      read32le(stored.data() + size + 1) !=
          getMaskedChecksum(stored.take_front(size + 1)))
    return false;
  std::optional<std::string> block;
  if (stored[size] == 0)
    block = stored.take_front(size);
  else if (stored[size] == 1)
    block = expandSnappy(stored.take_front(size));
  if (!block || block->size() < 4)
    return false;
  uint64_t restarts = read32le(block->data() + block->size() - 4);
  if (restarts >= block->size() / 4)
    return false;

  Reader reader(StringRef(*block).drop_back(4 * (restarts + 1)));
  std::string key;
  while (reader.hasMore()) {
    uint64_t shared = reader.readVarint(), added = reader.readVarint();
    uint64_t valueSize = reader.readVarint();
    if (shared > key.size())
      return false;
    key.resize(shared);
    key += reader.readBytes(added);
    table[key] = reader.readBytes(valueSize);
  }
  return reader.isValid();
}

std::optional<SortedTable> readSortedTable(StringRef file) {
  constexpr size_t kFooterSize = 48;
  constexpr uint64_t kMagic = 0xDB4775248B80FB57;
  if (file.size() < kFooterSize || read64le(file.end() - 8) != kMagic)
    return std::nullopt;
  Reader footer(file.take_back(kFooterSize));
  SortedTable filters, blocks, table;
  if (!readBlock(file, footer, filters) || !readBlock(file, footer, blocks))
    return std::nullopt;
  for (auto &[lastKey, place] : blocks)
    if (Reader handle(place); !readBlock(file, handle, table))
      return std::nullopt;
  return table;
}

} // namespace hloc::tf
