// Offsets and signatures are those of PKWARE's APPNOTE, section 4.3.

#include "tools/cli/arrays/Zip.h"

#include <algorithm>
#include <deque>

#define ZLIB_CONST
#include <zlib.h>

namespace hloc::cli {
namespace {

constexpr std::string_view kLocalHeader = "PK\3\4";
constexpr std::string_view kCentralHeader = "PK\1\2";
constexpr std::string_view kEnd = "PK\5\6";
constexpr std::string_view kEnd64 = "PK\6\6";
constexpr std::string_view kEnd64Locator = "PK\6\7";
constexpr size_t kLocalHeaderSize = 30, kCentralHeaderSize = 46, kEndSize = 22;
constexpr size_t kEnd64Size = 56, kEnd64LocatorSize = 20;
constexpr uint16_t kStored = 0, kDeflated = 8, kZip64Tag = 1;
constexpr uint16_t kEncryptedFlag = 1, kUtf8Flag = 1 << 11;
/// Says that the true value is in the zip64 field.
constexpr uint32_t kOverflow = 0xffffffff;
/// Deflate cannot shrink data further than this.
constexpr uint64_t kMaxRatio = 1032;

struct Entry {
  std::string name;
  uint16_t flags;
  uint16_t method;
  uint32_t checksum;
  uint64_t packedSize;
  uint64_t size;
  uint64_t offset;
};

absl::Status corrupt(const std::string &what) {
  return fault("the zip archive is truncated or corrupt (", what, ")");
}

/// The record at `offset`, through to the end; empty if it is not one.
std::string_view findRecord(std::string_view bytes, uint64_t offset,
                            std::string_view signature, size_t size) {
  std::string_view record = bytes.substr(std::min(offset, bytes.size()));
  return record.size() >= size && record.starts_with(signature) ? record : "";
}

uint32_t extendChecksum(uint32_t checksum, std::string_view bytes) {
  // zlib takes a null pointer as a request to start afresh.
  if (bytes.empty())
    return checksum;
  return crc32_z(checksum, reinterpret_cast<const Bytef *>(bytes.data()),
                 bytes.size());
}

void applyZip64Field(Entry &entry, std::string_view extra) {
  while (extra.size() >= 4) {
    std::string_view field = extra.substr(4, loadNumber<uint16_t>(extra, 2));
    if (loadNumber<uint16_t>(extra, 0) == kZip64Tag) {
      size_t next = 0;
      for (uint64_t *value : {&entry.size, &entry.packedSize, &entry.offset})
        if (*value == kOverflow)
          *value = loadNumber<uint64_t>(field, 8 * next++);
    }
    extra.remove_prefix(4 + field.size());
  }
}

absl::StatusOr<std::vector<Entry>> readDirectory(std::string_view bytes) {
  size_t endOffset =
      bytes.rfind(kEnd, bytes.size() - std::min(bytes.size(), kEndSize));
  std::string_view end = findRecord(bytes, endOffset, kEnd, kEndSize);
  if (end.empty())
    return corrupt("it has no directory");
  uint64_t count = loadNumber<uint16_t>(end, 10);
  uint64_t offset = loadNumber<uint32_t>(end, 16);
  std::string_view locator = findRecord(bytes, endOffset - kEnd64LocatorSize,
                                        kEnd64Locator, kEnd64LocatorSize);
  if (!locator.empty()) {
    end =
        findRecord(bytes, loadNumber<uint64_t>(locator, 8), kEnd64, kEnd64Size);
    if (end.empty())
      return corrupt("it has no zip64 directory");
    count = loadNumber<uint64_t>(end, 32);
    offset = loadNumber<uint64_t>(end, 48);
  }

  std::vector<Entry> entries;
  while (true) {
    std::string_view header =
        findRecord(bytes, offset, kCentralHeader, kCentralHeaderSize);
    size_t nameSize = loadNumber<uint16_t>(header, 28);
    size_t extraSize = loadNumber<uint16_t>(header, 30);
    if (header.size() < kCentralHeaderSize + nameSize + extraSize)
      break;
    entries.push_back(
        {.name = std::string(header.substr(kCentralHeaderSize, nameSize)),
         .flags = loadNumber<uint16_t>(header, 8),
         .method = loadNumber<uint16_t>(header, 10),
         .checksum = loadNumber<uint32_t>(header, 16),
         .packedSize = loadNumber<uint32_t>(header, 20),
         .size = loadNumber<uint32_t>(header, 24),
         .offset = loadNumber<uint32_t>(header, 42)});
    applyZip64Field(entries.back(),
                    header.substr(kCentralHeaderSize + nameSize, extraSize));
    offset += kCentralHeaderSize + nameSize + extraSize +
              loadNumber<uint16_t>(header, 32);
  }
  if (entries.size() != count)
    return corrupt("its directory is damaged");
  return entries;
}

/// Whether `packed` expands to fill `target` exactly.
bool inflateInto(std::string_view packed, const Bytes &target) {
  z_stream stream = {};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
    return false;
  stream.next_in = reinterpret_cast<const Bytef *>(packed.data());
  stream.next_out = reinterpret_cast<Bytef *>(target.getWritable());
  int result = Z_OK;
  while (result == Z_OK) {
    constexpr size_t kStep = 1 << 30;
    stream.avail_in = std::min(kStep, packed.size() - stream.total_in);
    stream.avail_out = std::min(kStep, target.view.size() - stream.total_out);
    result = inflate(&stream, Z_NO_FLUSH);
  }
  bool isFull = stream.total_out == target.view.size();
  inflateEnd(&stream);
  return result == Z_STREAM_END && isFull;
}

absl::StatusOr<Bytes> extract(const Bytes &archive, const Entry &entry) {
  if ((entry.flags & kEncryptedFlag) ||
      (entry.method != kStored && entry.method != kDeflated))
    return fault("'", entry.name,
                 "' is encrypted or compressed in an unusual way; save it with "
                 "numpy.savez or numpy.savez_compressed");
  auto damaged = [&] { return corrupt(concat("at '", entry.name, "'")); };
  std::string_view header =
      findRecord(archive.view, entry.offset, kLocalHeader, kLocalHeaderSize);
  size_t nameSize = loadNumber<uint16_t>(header, 26);
  size_t start = kLocalHeaderSize + nameSize + loadNumber<uint16_t>(header, 28);
  if (header.size() < start || header.size() - start < entry.packedSize ||
      header.substr(kLocalHeaderSize, nameSize) != entry.name)
    return damaged();

  Bytes content = archive.slice(entry.offset + start, entry.packedSize);
  if (entry.method == kDeflated) {
    if (entry.size / kMaxRatio > entry.packedSize)
      return damaged();
    absl::StatusOr<Bytes> expanded = allocateBytes(entry.size);
    HLOC_RETURN_IF_ERROR(expanded);
    if (!inflateInto(content.view, *expanded))
      return damaged();
    content = *expanded;
  }
  if (extendChecksum(0, content.view) != entry.checksum)
    return damaged();
  return content;
}

/// Each number in little-endian order, as wide as its type.
template <typename... Numbers>
std::string pack(Numbers... numbers) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char *>(&numbers), sizeof(numbers)),
   ...);
  return bytes;
}

} // namespace

bool isZip(std::string_view bytes) {
  return bytes.starts_with(kLocalHeader) || bytes.starts_with(kEnd);
}

absl::StatusOr<std::vector<ZipMember>> readZip(const Bytes &archive) {
  absl::StatusOr<std::vector<Entry>> entries = readDirectory(archive.view);
  HLOC_RETURN_IF_ERROR(entries);
  std::vector<ZipMember> members;
  for (const Entry &entry : *entries) {
    absl::StatusOr<Bytes> content = extract(archive, entry);
    HLOC_RETURN_IF_ERROR(content);
    members.push_back({entry.name, *content});
  }
  return members;
}

/// Always in zip64 form, so that huge arrays take no path of their own.
absl::Status writeZip(const std::string &path,
                      std::span<const ZipSource> members) {
  constexpr uint16_t kVersion = 45, kZero = 0, kEpochDate = 0x21;
  std::deque<std::string> headers;
  std::vector<std::string_view> pieces;
  std::string directory;
  uint64_t offset = 0;
  for (const ZipSource &member : members) {
    if (member.name.size() > UINT16_MAX)
      return fault("a name in '", path, "' may have ", UINT16_MAX,
                   " bytes, not ", member.name.size());
    uint64_t size = member.header.size() + member.body.size();
    std::string common =
        pack(kVersion, kUtf8Flag, kStored, kZero, kEpochDate,
             extendChecksum(extendChecksum(0, member.header), member.body),
             kOverflow, kOverflow, static_cast<uint16_t>(member.name.size()));
    directory +=
        concat(kCentralHeader, pack(kVersion), common,
               pack(uint16_t{28}, kZero, kZero, kZero, uint32_t{0}, kOverflow),
               member.name, pack(kZip64Tag, uint16_t{24}, size, size, offset));
    headers.push_back(concat(kLocalHeader, common, pack(uint16_t{20}),
                             member.name,
                             pack(kZip64Tag, uint16_t{16}, size, size)));
    pieces.insert(pieces.end(), {headers.back(), member.header, member.body});
    offset += headers.back().size() + size;
  }

  uint64_t count = members.size(), directorySize = directory.size();
  // NumPy knows an empty archive by the classic record at its very start.
  if (count != 0)
    directory += concat(kEnd64,
                        pack(uint64_t{kEnd64Size - 12}, kVersion, kVersion,
                             uint64_t{0}, count, count, directorySize, offset),
                        kEnd64Locator,
                        pack(uint32_t{0}, offset + directorySize, uint32_t{1}));
  uint16_t shortCount = std::min<uint64_t>(count, UINT16_MAX);
  uint32_t shortSize = std::min<uint64_t>(directorySize, kOverflow);
  uint32_t shortOffset = std::min<uint64_t>(offset, kOverflow);
  directory += concat(kEnd, pack(kZero, kZero, shortCount, shortCount,
                                 shortSize, shortOffset, kZero));
  pieces.emplace_back(directory);
  return writeFile(path, pieces);
}

} // namespace hloc::cli
