#ifndef HLOC_TOOLS_CLI_IO_OUTOFMEMORY_H
#define HLOC_TOOLS_CLI_IO_OUTOFMEMORY_H

#include <cstdio>
#include <cstdlib>

namespace hloc::cli {

/// For std::set_new_handler: a fault, where there would be an abort.
[[noreturn]] inline void exitOutOfMemory() {
  std::fputs("hloc: error: out of memory; the model or its arrays need more "
             "than this process may have (see `free` and `ulimit -v`)\n",
             stderr);
  std::_Exit(1);
}

} // namespace hloc::cli

#endif // HLOC_TOOLS_CLI_IO_OUTOFMEMORY_H
