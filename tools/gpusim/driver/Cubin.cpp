#include "tools/gpusim/driver/Cubin.h"

#include <cstring>
#include <elf.h>

namespace hloc::gpusim {
namespace {

/// The section .nv.info is a list of these. Some are followed by `size` bytes.
struct Attribute {
  static constexpr uint8_t kHasPayload = 4, kRegisterCount = 0x2f;
  uint8_t format, kind;
  uint16_t size;
};
struct RegisterCount {
  uint32_t symbol, count;
};
/// In a symbol's st_other.
constexpr uint8_t kIsKernel = 0x10;

class Reader {
public:
  explicit Reader(std::string_view bytes) : bytes(bytes) {}

  std::optional<Cubin> readCubin() {
    header = read<Elf64_Ehdr>(0);
    if (!bytes.starts_with(ELFMAG) || header.e_machine != EM_CUDA)
      return std::nullopt;
    // Version 8 of the format moved the architecture up by a byte.
    bool isNew = header.e_ident[EI_ABIVERSION] >= 8;
    Cubin cubin{header.e_flags >> (isNew ? 8 : 0) & 0xff, isNew};
    for (unsigned i = 0; i < header.e_shnum && !isDamaged; ++i)
      if (Elf64_Shdr section = getSection(i);
          getString(header.e_shstrndx, section.sh_name) == ".nv.info")
        readRegisters(section, cubin.registers);
    return isDamaged ? std::nullopt : std::optional(cubin);
  }

private:
  template <typename T>
  T read(uint64_t offset) {
    T value{};
    isDamaged |= offset > bytes.size() || sizeof(T) > bytes.size() - offset;
    if (!isDamaged)
      std::memcpy(&value, &bytes[offset], sizeof(T));
    return value;
  }

  Elf64_Shdr getSection(uint64_t index) {
    return read<Elf64_Shdr>(header.e_shoff + index * sizeof(Elf64_Shdr));
  }

  std::string_view getString(unsigned table, uint64_t offset) {
    std::string_view rest = bytes.substr(
        std::min<uint64_t>(getSection(table).sh_offset + offset, bytes.size()));
    return rest.substr(0, rest.find('\0'));
  }

  void readRegisters(const Elf64_Shdr &info, RegisterCounts &registers) {
    Elf64_Shdr symbols = getSection(info.sh_link);
    for (uint64_t done = 0; done < info.sh_size && !isDamaged;) {
      auto attribute = read<Attribute>(info.sh_offset + done);
      done += sizeof(attribute);
      if (attribute.format != Attribute::kHasPayload)
        continue;
      if (attribute.kind == Attribute::kRegisterCount) {
        auto entry = read<RegisterCount>(info.sh_offset + done);
        auto symbol = read<Elf64_Sym>(symbols.sh_offset +
                                      entry.symbol * sizeof(Elf64_Sym));
        if (symbol.st_other & kIsKernel)
          registers.emplace(getString(symbols.sh_link, symbol.st_name),
                            entry.count);
      }
      done += attribute.size;
    }
  }

  std::string_view bytes;
  Elf64_Ehdr header{};
  bool isDamaged = false;
};

} // namespace

std::optional<Cubin> readCubin(std::string_view bytes) {
  return Reader(bytes).readCubin();
}

} // namespace hloc::gpusim
