// Looks inside an ELF file without loading it. The tools use this too, so it
// keeps to C++20.

#ifndef HLOC_RUNTIME_FORMATS_ELFFILE_H
#define HLOC_RUNTIME_FORMATS_ELFFILE_H

#include <cstdint>
#include <optional>
#include <string>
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

  /// Without whatever follows the last of its parts.
  size_t getSize() const { return bytes.size(); }
  bool isSharedLibrary() const;
  bool isForThisMachine() const;
  std::optional<std::string_view> findSection(std::string_view name) const;

private:
  explicit ElfFile(std::string_view bytes) : bytes(bytes) {}

  std::string_view bytes;
};

/// What to say after the name of a file whose hloc_seal does not match it.
/// Empty if it matches, or has none.
std::string findSealProblem(std::string_view bytes);

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_FORMATS_ELFFILE_H
