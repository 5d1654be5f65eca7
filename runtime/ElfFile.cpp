#include "runtime/ElfFile.h"

#include "hloc/seal.h"
#include "runtime/Text.h"

#include <cstring>
#include <elf.h>

namespace hloc::runtime {

/// Copies, since a member of an archive is aligned to only 2 bytes.
template <typename T>
static T load(std::string_view bytes, uint64_t offset, uint64_t index = 0) {
  T value;
  std::memcpy(&value, bytes.data() + offset + index * sizeof(T), sizeof(T));
  return value;
}

static bool holds(std::string_view bytes, uint64_t offset, uint64_t size) {
  return offset <= bytes.size() && size <= bytes.size() - offset;
}

static std::string_view getContent(std::string_view bytes,
                                   const Elf64_Shdr &section) {
  if (section.sh_type == SHT_NOBITS)
    return {};
  return bytes.substr(section.sh_offset, section.sh_size);
}

std::optional<ElfFile> ElfFile::parse(std::string_view bytes) {
  if (bytes.size() < sizeof(Elf64_Ehdr) || !bytes.starts_with(kElfMagic))
    return std::nullopt;
  auto header = load<Elf64_Ehdr>(bytes, 0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_ident[EI_DATA] != ELFDATA2LSB ||
      header.e_shstrndx >= header.e_shnum ||
      !holds(bytes, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)) ||
      !holds(bytes, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)))
    return std::nullopt;

  for (unsigned i = 0; i < header.e_phnum; ++i) {
    auto segment = load<Elf64_Phdr>(bytes, header.e_phoff, i);
    if (!holds(bytes, segment.p_offset, segment.p_filesz))
      return std::nullopt;
  }
  for (unsigned i = 0; i < header.e_shnum; ++i) {
    auto section = load<Elf64_Shdr>(bytes, header.e_shoff, i);
    if (section.sh_type != SHT_NOBITS &&
        !holds(bytes, section.sh_offset, section.sh_size))
      return std::nullopt;
  }
  return ElfFile(bytes);
}

bool ElfFile::isSharedLibrary() const {
  return load<Elf64_Ehdr>(bytes, 0).e_type == ET_DYN;
}

bool ElfFile::isForThisMachine() const {
#if defined(__x86_64__)
  constexpr unsigned kMachine = EM_X86_64;
#else
  constexpr unsigned kMachine = EM_AARCH64;
#endif
  return load<Elf64_Ehdr>(bytes, 0).e_machine == kMachine;
}

std::optional<std::string_view>
ElfFile::findSection(std::string_view name) const {
  auto header = load<Elf64_Ehdr>(bytes, 0);
  std::string_view names = getContent(
      bytes, load<Elf64_Shdr>(bytes, header.e_shoff, header.e_shstrndx));
  for (unsigned i = 0; i < header.e_shnum; ++i) {
    auto section = load<Elf64_Shdr>(bytes, header.e_shoff, i);
    if (section.sh_name >= names.size())
      continue;
    std::string_view rest = names.substr(section.sh_name);
    if (takeUntil(rest, '\0') == name)
      return getContent(bytes, section);
  }
  return std::nullopt;
}

bool hasBrokenSeal(std::string_view bytes) {
  if (bytes.size() < sizeof(hloc_seal))
    return false;
  size_t rest = bytes.size() - sizeof(hloc_seal);
  auto seal = load<hloc_seal>(bytes, rest);
  // The damage may have reached the magic too.
  size_t matches = 0;
  for (size_t i = 0; i < sizeof(seal.magic); ++i)
    matches += seal.magic[i] == HLOC_SEAL_MAGIC[i];
  if (matches < sizeof(seal.magic) / 2)
    return false;
  std::string_view start = bytes.substr(0, seal.size);
  return seal.version != HLOC_SEAL_VERSION || seal.size > rest ||
         seal.checksum != hloc_seal_checksum(start.data(), start.size());
}

} // namespace hloc::runtime
