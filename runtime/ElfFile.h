// Looks inside an ELF file without loading it. The tools use this too, so it
// keeps to C++20.

#ifndef HLOC_RUNTIME_ELFFILE_H
#define HLOC_RUNTIME_ELFFILE_H

#include <cstdint>
#include <optional>
#include <string_view>

namespace hloc::runtime {

inline constexpr std::string_view kElfMagic = "\177ELF";
inline constexpr std::string_view kArchiveMagic = "!<arch>\n";
/// What Git LFS leaves in place of a file that it has not fetched.
inline constexpr std::string_view kLfsMagic = "version https://git-lfs";

/// A 64-bit little-endian ELF file whose segments and sections all lie inside
/// it. Borrows the bytes.
class ElfFile {
public:
  static std::optional<ElfFile> parse(std::string_view bytes);

  bool isSharedLibrary() const;
  bool isForThisMachine() const;
  std::optional<std::string_view> findSection(std::string_view name) const;

private:
  explicit ElfFile(std::string_view bytes) : bytes(bytes) {}

  std::string_view bytes;
};

/// Whether a file ends in an hloc_seal that does not match it.
bool hasBrokenSeal(std::string_view bytes);

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_ELFFILE_H
