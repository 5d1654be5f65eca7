#include "compiler/artifact/Artifact.h"
#include "compiler/Files.h"
#include "compiler/artifact/Descriptor.h"
#include "compiler/artifact/Header.h"
#include "compiler/artifact/Info.h"
#include "compiler/artifact/Link.h"
#include "compiler/artifact/Seal.h"
#include "compiler/artifact/Weights.h"
#include "compiler/codegen/Backend.h"
#include "compiler/codegen/LlvmTarget.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

namespace hloc {

/// The file's stem as a C identifier.
static std::string getModelName(StringRef path) {
  std::string name = llvm::sys::path::stem(path).str();
  for (char &letter : name)
    if (!llvm::isAlnum(letter))
      letter = '_';
  return name.empty() || !llvm::isAlpha(name[0]) ? "model_" + name : name;
}

static llvm::Error writeFiles(ArrayRef<Program> programs, StringRef name,
                              StringRef code, StringRef path) {
  ScratchFolder folder;
  if (llvm::Error error = folder.write("code.o", code))
    return error;
  if (llvm::Error error =
          folder.write("weights.o", [&](llvm::raw_ostream &stream) {
            writeWeightsObject(programs, name, stream);
          }))
    return error;
  llvm::Expected<std::string> image =
      link({folder.getPath("code.o"), folder.getPath("weights.o")}, folder,
           path, getWeightsOffsets(programs).back(),
           getElfMachine(programs[0].target.cpu));
  if (!image)
    return image.takeError();
  if (llvm::Error error = writeFile(path, [&](llvm::raw_ostream &file) {
        SealingStream stream(file, image->size());
        stream << *image;
        writeWeights(programs, stream);
        if (path.ends_with(".so"))
          stream.writeSeal();
      }))
    return error;
  SmallString<128> header(path);
  llvm::sys::path::replace_extension(header, "h");
  return writeFile(header, [&](llvm::raw_ostream &stream) {
    writeHeader(programs, name, stream);
  });
}

LogicalResult writeArtifact(MutableArrayRef<Program> programs, StringRef path) {
  StringRef extension = llvm::sys::path::extension(path);
  if (!llvm::is_contained({".so", ".a", ".o"}, extension))
    return programs[0].emitError()
           << "the output '" << path << "' must end in .so, .a or .o";

  for (const Program &program : programs)
    if (program.target.cpu.isArm() != programs[0].target.cpu.isArm())
      return programs[0].emitError() << "cpu:aarch64 cannot share an artifact "
                                        "with a target whose host is "
                                        "x86-64; compile them one by one";

  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  LlvmTarget host = LlvmTarget::forHost(programs[0].target.cpu);
  std::unique_ptr<llvm::Module> module = host.createModule(context);
  for (MutableArrayRef<Program> group : groupByTarget(programs))
    if (failed(emitTarget(group, *module)))
      return failure();
  std::string name = getModelName(path);
  emitDescriptor(programs, name, /*isShared=*/extension == ".so", *module);
  emitInfo(programs, name, *module);
  host.optimize(*module);
  std::string code = host.emit(*module, llvm::CodeGenFileType::ObjectFile);

  if (llvm::Error error = writeFiles(programs, name, code, path))
    return programs[0].emitError() << llvm::toString(std::move(error));
  return success();
}

} // namespace hloc
