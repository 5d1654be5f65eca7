// ELF files and archives as `hloc inspect` and the loader's checks read them,
// and JSON, which tuning files and dumps are too.

#include "hloc/abi.h"
#include "runtime/formats/ElfFile.h"
#include "runtime/formats/Json.h"
#include "test/fuzz/Fuzzer.h"
#include "tools/cli/commands/Inspect.h"

void hloc::fuzz(std::string_view bytes) {
  // The sanitizer sees past the end of these bytes, but not of a mapped file.
  runtime::Json::parse(bytes);
  if (auto elf = runtime::ElfFile::parse(bytes))
    if (auto description = elf->findSection(HLOC_INFO_SECTION))
      runtime::Json::parse(*description);
  cli::inspect(putInFile(bytes), /*asJson=*/false).IgnoreError();
}
