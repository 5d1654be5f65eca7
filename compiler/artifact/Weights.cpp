#include "compiler/artifact/Weights.h"
#include "hloc/abi.h"

#include "llvm/BinaryFormat/ELF.h"

namespace hloc {

using namespace llvm::ELF;

constexpr int64_t kAlignment = HLOC_ABI_ARENA_ALIGNMENT;

uint16_t getElfMachine(const CpuTarget &cpu) {
  return cpu.isArm() ? EM_AARCH64 : EM_X86_64;
}

static uint64_t getWeightsFlags(uint16_t machine) {
  return SHF_ALLOC | (machine == EM_X86_64 ? uint64_t(SHF_X86_64_LARGE) : 0);
}

std::string getWeightsSymbol(StringRef model) {
  return (model + "_weights").str();
}

template <typename Record>
static void writeRecord(llvm::raw_ostream &stream, const Record &record) {
  stream.write(reinterpret_cast<const char *>(&record), sizeof(record));
}

void writeWeightsObject(uint64_t dataSize, uint16_t machine, StringRef model,
                        llvm::raw_ostream &stream) {
  enum Section { kNull, kData, kSymbols, kStrings, kStackNote, kNumSections };
  std::string strings(1, '\0');
  auto addString = [&](StringRef text) {
    strings += text.str() + '\0';
    return Elf64_Word(strings.size() - text.size() - 1);
  };

  Elf64_Sym symbols[2] = {};
  symbols[1] = {
      addString(getWeightsSymbol(model)), 0, STV_HIDDEN, kData, 0, dataSize};
  symbols[1].setBindingAndType(STB_GLOBAL, STT_OBJECT);

  // The file is its header, the symbols, the sections, the strings.
  uint64_t symbolsAt = sizeof(Elf64_Ehdr);
  uint64_t sectionsAt = symbolsAt + sizeof(symbols);
  Elf64_Shdr sections[kNumSections] = {};
  // A large section lies outside the 2 GiB that code reaches directly.
  sections[kData] = {addString(".lrodata"),
                     dataSize == 0 ? SHT_PROGBITS : SHT_NOBITS,
                     getWeightsFlags(machine),
                     0,
                     symbolsAt,
                     dataSize,
                     0,
                     0,
                     kAlignment,
                     0};
  sections[kSymbols] = {
      addString(".symtab"), SHT_SYMTAB, 0, 0, symbolsAt,
      sizeof(symbols),      kStrings,   1, 8, sizeof(Elf64_Sym)};
  // Without this note, linkers make the stack executable.
  sections[kStackNote] = {addString(".note.GNU-stack"),
                          SHT_PROGBITS,
                          0,
                          0,
                          symbolsAt,
                          0,
                          0,
                          0,
                          1,
                          0};
  Elf64_Word stringsName = addString(".strtab");
  sections[kStrings] = {
      stringsName,    SHT_STRTAB, 0, 0, sectionsAt + sizeof(sections),
      strings.size(), 0,          0, 1, 0};

  Elf64_Ehdr header = {
      .e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
      .e_type = ET_REL,
      .e_machine = machine,
      .e_version = EV_CURRENT,
      .e_shoff = sectionsAt,
      .e_ehsize = sizeof(Elf64_Ehdr),
      .e_shentsize = sizeof(Elf64_Shdr),
      .e_shnum = kNumSections,
      .e_shstrndx = kStrings};
  writeRecord(stream, header);
  writeRecord(stream, symbols);
  writeRecord(stream, sections);
  stream << strings;
}

/// Applies `change` to each record of a table in `image`.
template <typename Record, typename Change>
static void changeRecords(std::string &image, uint64_t at, size_t count,
                          Change change) {
  for (size_t i = 0; i < count; ++i) {
    Record record;
    std::memcpy(&record, &image[at + i * sizeof(Record)], sizeof(Record));
    change(record);
    std::memcpy(&image[at + i * sizeof(Record)], &record, sizeof(Record));
  }
}

void placeWeightsAtEnd(std::string &image) {
  Elf64_Ehdr header;
  std::memcpy(&header, image.data(), sizeof(header));
  uint64_t end = image.size();
  uint64_t pageSize = header.e_machine == EM_AARCH64 ? 65536 : 4096;
  changeRecords<Elf64_Shdr>(
      image, header.e_shoff, header.e_shnum, [&](Elf64_Shdr &section) {
        if (section.sh_type != SHT_NOBITS ||
            section.sh_flags != getWeightsFlags(header.e_machine))
          return;
        // A loader maps whole pages, so offset and address must agree within
        // one.
        end = llvm::alignTo(end, pageSize, section.sh_addr % pageSize);
        section.sh_type = SHT_PROGBITS;
        section.sh_offset = end;
        changeRecords<Elf64_Phdr>(image, header.e_phoff, header.e_phnum,
                                  [&](Elf64_Phdr &segment) {
                                    if (segment.p_type == PT_LOAD &&
                                        segment.p_vaddr == section.sh_addr) {
                                      segment.p_offset = end;
                                      segment.p_filesz = segment.p_memsz;
                                    }
                                  });
      });
  image.resize(end);
}

} // namespace hloc
