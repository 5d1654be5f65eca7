#include "compiler/Files.h"

#include "llvm/Support/raw_ostream.h"

namespace hloc {

namespace fs = llvm::sys::fs;

ScratchFolder::ScratchFolder() {
  status = fs::createUniqueDirectory("hloc", root);
}

ScratchFolder::~ScratchFolder() {
  // Nothing can be done about a folder that will not go.
  if (!status)
    status = fs::remove_directories(root);
}

llvm::Error ScratchFolder::write(llvm::StringRef name,
                                 llvm::StringRef content) const {
  return write(name, [&](llvm::raw_ostream &stream) { stream << content; });
}

llvm::Error
ScratchFolder::write(llvm::StringRef name,
                     llvm::function_ref<void(llvm::raw_ostream &)> fill) const {
  if (status)
    return llvm::createStringError("cannot make a temporary folder (" +
                                   status.message() + "); check TMPDIR");
  return writeFile(getPath(name), fill);
}

llvm::Error writeFile(llvm::StringRef path,
                      llvm::function_ref<void(llvm::raw_ostream &)> fill) {
  auto describe = [&](llvm::Error error) {
    return llvm::createStringError("cannot write " + path + ": " +
                                   llvm::toString(std::move(error)));
  };
  llvm::Expected<fs::TempFile> file =
      fs::TempFile::create(path + ".%%%%%%.tmp");
  if (!file)
    return describe(file.takeError());
  llvm::raw_fd_ostream stream(file->FD, /*shouldClose=*/false);
  fill(stream);
  stream.flush();
  std::error_code failure = stream.error();
  stream.clear_error();
  llvm::Error error =
      failure
          ? llvm::joinErrors(llvm::errorCodeToError(failure), file->discard())
          : file->keep(path);
  if (error)
    return describe(std::move(error));
  return llvm::Error::success();
}

} // namespace hloc
