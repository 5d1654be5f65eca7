// From a saved file, in whatever format its content shows, to a Frontend.

#ifndef HLOC_COMPILER_IMPORT_IMPORT_H
#define HLOC_COMPILER_IMPORT_IMPORT_H

#include "compiler/import/frontend/Frontend.h"

#include "llvm/Support/Error.h"

namespace hloc {

void registerDialects(DialectRegistry &registry);

/// `path` itself, unless that is a folder.
llvm::Expected<std::string> findModelFile(const std::string &path);

/// Null after an error. `bytes` must outlive the result, and the context of
/// `path` needs registerDialects().
std::unique_ptr<Frontend> readModel(StringRef bytes, StringAttr path,
                                    const ReadOptions &options);

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_IMPORT_H
