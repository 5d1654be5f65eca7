#include "compiler/io/FatalErrors.h"

#include "llvm/Support/ErrorHandling.h"

#include <cstdio>
#include <cstdlib>

namespace hloc {

void handleFatalErrors(void (*exitOutOfMemory)()) {
  llvm::install_bad_alloc_error_handler(
      [](void *exit, const char *, bool) {
        reinterpret_cast<void (*)()>(exit)();
      },
      reinterpret_cast<void *>(exitOutOfMemory));
  std::set_new_handler([] { llvm::report_bad_alloc_error(""); });
  llvm::install_fatal_error_handler([](void *, const char *reason, bool) {
    std::fprintf(
        stderr,
        "hloc: internal error: %s; please report this, with the model\n",
        reason);
    std::_Exit(1);
  });
}

} // namespace hloc
