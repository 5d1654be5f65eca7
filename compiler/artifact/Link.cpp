#include "compiler/artifact/Link.h"
#include "compiler/artifact/Weights.h"

#include "lld/Common/Driver.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/InterfaceStub/ELFObjHandler.h"
#include "llvm/InterfaceStub/IFSStub.h"
#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <mutex>

LLD_HAS_DRIVER(elf)

namespace hloc {

using llvm::StringRef;

namespace {
struct SystemLibrary {
  llvm::StringLiteral soname;
  std::initializer_list<const char *> functions;
};
} // namespace

/// All that an artifact may need from outside. The roundings and fma are called
/// only on processors that lack the instruction.
static const SystemLibrary kSystemLibraries[] = {
    {"libc.so.6", {"memcpy", "memmove", "memset"}},
    {"libm.so.6",
     {"atan2", "atan2f", "cbrt", "cbrtf", "ceil", "ceilf", "cos",   "cosf",
      "floor", "floorf", "fma",  "fmaf",  "fmod", "fmodf", "pow",   "rint",
      "rintf", "sin",    "sinf", "tan",   "tanf", "trunc", "truncf"}}};

/// A library that only names its functions, which is all that linking needs.
static llvm::Error writeStub(const SystemLibrary &library, StringRef path,
                             uint16_t machine) {
  llvm::ifs::IFSStub stub;
  stub.SoName = library.soname.str();
  stub.Target.Arch = machine;
  stub.Target.BitWidth = llvm::ifs::IFSBitWidthType::IFS64;
  stub.Target.Endianness = llvm::ifs::IFSEndiannessType::Little;
  for (const char *function : library.functions)
    stub.Symbols.emplace_back(function).Type = llvm::ifs::IFSSymbolType::Func;
  return llvm::ifs::writeBinaryStub(path, stub);
}

static llvm::Error runLinker(std::vector<std::string> arguments,
                             StringRef path) {
  arguments.insert(arguments.begin(),
                   {"ld.lld", "--threads=1", "-o", path.str()});
  std::vector<const char *> words;
  words.reserve(arguments.size());
  for (const std::string &argument : arguments)
    words.push_back(argument.c_str());
  std::string log;
  llvm::raw_string_ostream stream(log);
  // lld keeps its state in globals.
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  if (lld::lldMain(words, stream, stream, {{lld::Gnu, &lld::elf::link}})
          .retCode == 0)
    return llvm::Error::success();
  StringRef reason = StringRef(log).trim();
  reason.consume_front("ld.lld: error: ");
  return llvm::createStringError("cannot link: " + reason);
}

static llvm::Error addSharedOptions(std::vector<std::string> &arguments,
                                    const ScratchFolder &folder, StringRef path,
                                    uint16_t machine) {
  // Coming last, the weights get a segment of their own. Only x86-64 has an
  // option for that.
  if (machine != llvm::ELF::EM_X86_64) {
    arguments.push_back("--script=" + folder.getPath("weights.ld"));
    if (llvm::Error error = folder.write(
            "weights.ld",
            "SECTIONS { .lrodata : { *(.lrodata) } } INSERT AFTER .bss;"))
      return error;
  }
  arguments.insert(arguments.end(),
                   {"-shared", "-Bsymbolic", "--no-undefined", "--eh-frame-hdr",
                    "-z", "now", "-z", "lrodata-after-bss", "--as-needed",
                    "-soname=" + llvm::sys::path::filename(path).str()});
  for (const SystemLibrary &library : kSystemLibraries) {
    arguments.push_back(folder.getPath(library.soname));
    if (llvm::Error error = writeStub(library, arguments.back(), machine))
      return error;
  }
  return llvm::Error::success();
}

/// An archive of one member, of which `image` is all but the last `rest` bytes.
static llvm::Expected<std::string> beginArchive(StringRef image, StringRef name,
                                                uint64_t rest) {
  // A member's header ends in its size, in decimal, and two more bytes.
  constexpr size_t kSizeWidth = 10, kSizeFromEnd = kSizeWidth + 2;
  std::string size = llvm::formatv("{0,-10}", image.size() + rest);
  if (size.size() > kSizeWidth)
    return llvm::createStringError(
        "the weights are too large for a .a file; write a .so or a .o");
  llvm::NewArchiveMember member(llvm::MemoryBufferRef(image, name));
  auto buffer = llvm::writeArchiveToBuffer(
      member, llvm::SymtabWritingMode::NormalSymtab,
      llvm::object::Archive::K_GNU, /*Deterministic=*/true, /*Thin=*/false);
  if (!buffer)
    return buffer.takeError();
  std::string archive = (*buffer)->getBuffer().str();
  archive.replace(archive.size() - llvm::alignTo(image.size(), 2) -
                      kSizeFromEnd,
                  kSizeWidth, size);
  return archive;
}

llvm::Expected<std::string> link(llvm::ArrayRef<std::string> objects,
                                 const ScratchFolder &folder, StringRef path,
                                 uint64_t weightsSize, uint16_t machine) {
  std::vector<std::string> arguments = objects;
  if (!path.ends_with(".so"))
    arguments.emplace_back("--relocatable");
  else if (llvm::Error error =
               addSharedOptions(arguments, folder, path, machine))
    return error;
  std::string linked = folder.getPath("linked");
  if (llvm::Error error = runLinker(arguments, linked))
    return error;
  auto file = llvm::MemoryBuffer::getFile(linked);
  if (!file)
    return llvm::createFileError(linked, file.getError());
  std::string image = (*file)->getBuffer().str();
  placeWeightsAtEnd(image);
  if (!path.ends_with(".a"))
    return image;
  return beginArchive(image, (llvm::sys::path::stem(path) + ".model.o").str(),
                      weightsSize);
}

} // namespace hloc
