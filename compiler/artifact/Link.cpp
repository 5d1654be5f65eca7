#include "compiler/artifact/Link.h"

#include "lld/Common/Driver.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/InterfaceStub/ELFObjHandler.h"
#include "llvm/InterfaceStub/IFSStub.h"
#include "llvm/Object/ArchiveWriter.h"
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
static llvm::Error writeStub(const SystemLibrary &library, StringRef path) {
  llvm::ifs::IFSStub stub;
  stub.SoName = library.soname.str();
  stub.Target.Arch = llvm::ELF::EM_X86_64;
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
  return llvm::createStringError("cannot write " + path + ": " + reason);
}

static llvm::Error linkShared(std::vector<std::string> arguments,
                              const ScratchFolder &folder, StringRef path) {
  arguments.insert(arguments.end(),
                   {"-shared", "-Bsymbolic", "--no-undefined", "--eh-frame-hdr",
                    "-z", "now", "--as-needed",
                    "-soname=" + llvm::sys::path::filename(path).str()});
  for (const SystemLibrary &library : kSystemLibraries) {
    arguments.push_back(folder.getPath(library.soname));
    if (llvm::Error error = writeStub(library, arguments.back()))
      return error;
  }
  return runLinker(arguments, path);
}

llvm::Error link(llvm::ArrayRef<std::string> objects,
                 const ScratchFolder &folder, StringRef path) {
  std::vector<std::string> arguments = objects;
  if (path.ends_with(".so"))
    return linkShared(arguments, folder, path);
  arguments.emplace_back("--relocatable");
  if (path.ends_with(".o"))
    return runLinker(arguments, path);

  std::string object = folder.getPath(llvm::sys::path::stem(path) + ".model.o");
  if (llvm::Error error = runLinker(arguments, object))
    return error;
  auto member = llvm::NewArchiveMember::getFile(object, /*Deterministic=*/true);
  if (!member)
    return member.takeError();
  member->MemberName = llvm::sys::path::filename(object);
  if (llvm::Error error = llvm::writeArchive(
          path, *member, llvm::SymtabWritingMode::NormalSymtab,
          llvm::object::Archive::K_GNU, /*Deterministic=*/true, /*Thin=*/false))
    return llvm::createStringError("cannot write " + path + ": " +
                                   llvm::toString(std::move(error)));
  return llvm::Error::success();
}

} // namespace hloc
