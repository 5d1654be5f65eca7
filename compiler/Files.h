#ifndef HLOC_COMPILER_FILES_H
#define HLOC_COMPILER_FILES_H

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"

namespace hloc {

/// A private temporary folder that goes when this does.
class ScratchFolder {
public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder &) = delete;
  ~ScratchFolder();

  std::string getPath(const llvm::Twine &name) const {
    return (root + "/" + name).str();
  }
  /// Fails, too, if the folder could not be made.
  llvm::Error write(llvm::StringRef name, llvm::StringRef content) const;
  llvm::Error write(llvm::StringRef name,
                    llvm::function_ref<void(llvm::raw_ostream &)> fill) const;

private:
  llvm::SmallString<128> root;
  std::error_code status;
};

/// The file appears whole or not at all.
llvm::Error writeFile(llvm::StringRef path,
                      llvm::function_ref<void(llvm::raw_ostream &)> fill);

} // namespace hloc

#endif // HLOC_COMPILER_FILES_H
