#include "compiler/OutOfMemory.h"

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/Signals.h"

namespace hloc {

void handleOutOfMemory(void (*exit)()) {
  llvm::install_bad_alloc_error_handler(
      [](void *exit, const char *, bool) {
        llvm::sys::RunInterruptHandlers();
        reinterpret_cast<void (*)()>(exit)();
      },
      reinterpret_cast<void *>(exit));
  std::set_new_handler([] { llvm::report_bad_alloc_error(""); });
}

} // namespace hloc
