#include "compiler/artifact/Link.h"
#include "compiler/artifact/Weights.h"
#include "compiler/io/Files.h"

#include "lld/Common/Driver.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/InterfaceStub/ELFObjHandler.h"
#include "llvm/InterfaceStub/IFSStub.h"
#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <list>
#include <mutex>
#include <thread>
#include <unistd.h>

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

/// What `write` puts at a path. That is a pipe, since for a regular file LLVM
/// makes a temporary one beside it.
static llvm::Expected<std::string>
collect(llvm::function_ref<llvm::Error(StringRef)> write) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0)
    return llvm::errorCodeToError(llvm::errnoAsErrorCode());
  SmallString<0> bytes;
  std::thread reader([&] {
    llvm::consumeError(llvm::sys::fs::readNativeFileToEOF(ends[0], bytes));
    close(ends[0]);
  });
  llvm::Error error = write("/dev/fd/" + std::to_string(ends[1]));
  close(ends[1]);
  reader.join();
  if (error)
    return error;
  return std::string(bytes);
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
                                    std::list<ScratchFile> &inputs,
                                    StringRef path, uint16_t machine) {
  // Coming last, the weights get a segment of their own. Only x86-64 has an
  // option for that.
  if (machine != llvm::ELF::EM_X86_64)
    inputs.emplace_back().write(
        "SECTIONS { .lrodata : { *(.lrodata) } } INSERT AFTER .bss;");
  arguments.insert(arguments.end(),
                   {"-shared", "-Bsymbolic", "--no-undefined", "--eh-frame-hdr",
                    "-z", "now", "-z", "lrodata-after-bss", "--as-needed",
                    "-soname=" + llvm::sys::path::filename(path).str()});
  for (const SystemLibrary &library : kSystemLibraries) {
    llvm::Expected<std::string> stub =
        collect([&](StringRef to) { return writeStub(library, to, machine); });
    if (!stub)
      return stub.takeError();
    inputs.emplace_back().write(*stub);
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
    return llvm::createStringError("the weights are more than the 10 GB of a "
                                   ".a file; write a .so or a .o");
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

llvm::Expected<std::string> link(llvm::ArrayRef<StringRef> objects,
                                 StringRef path, uint64_t weightsSize,
                                 uint16_t machine) {
  std::list<ScratchFile> inputs;
  for (StringRef object : objects)
    inputs.emplace_back().write(object);
  std::vector<std::string> arguments;
  if (!path.ends_with(".so"))
    arguments.emplace_back("--relocatable");
  else if (llvm::Error error =
               addSharedOptions(arguments, inputs, path, machine))
    return error;
  for (const ScratchFile &input : inputs) {
    if (llvm::Error error = getError(input))
      return error;
    arguments.push_back(input.getPath());
  }
  llvm::Expected<std::string> linked =
      collect([&](StringRef to) { return runLinker(arguments, to); });
  if (!linked)
    return linked.takeError();
  std::string image = std::move(*linked);
  placeWeightsAtEnd(image);
  if (!path.ends_with(".a"))
    return image;
  return beginArchive(image, (llvm::sys::path::stem(path) + ".model.o").str(),
                      weightsSize);
}

} // namespace hloc
