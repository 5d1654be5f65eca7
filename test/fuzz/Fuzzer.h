// Each fuzzer defines hloc::fuzz, and includes this once.

#ifndef HLOC_TEST_FUZZ_FUZZER_H
#define HLOC_TEST_FUZZ_FUZZER_H

#include <cstdint>
#include <string>
#include <string_view>
#include <sys/mman.h>
#include <unistd.h>

namespace hloc {

static void fuzz(std::string_view bytes);

/// For a reader that takes only a path. The next call replaces the content.
inline std::string putInFile(std::string_view bytes) {
  static const int kFile = memfd_create("input", 0);
  if (ftruncate(kFile, 0) != 0 ||
      pwrite(kFile, bytes.data(), bytes.size(), 0) < 0)
    __builtin_trap();
  return "/proc/self/fd/" + std::to_string(kFile);
}

} // namespace hloc

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  hloc::fuzz({reinterpret_cast<const char *>(data), size});
  return 0;
}

#endif // HLOC_TEST_FUZZ_FUZZER_H
