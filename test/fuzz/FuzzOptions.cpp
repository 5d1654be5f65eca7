// Command lines, with an argument on each line.

#include "test/fuzz/Fuzzer.h"
#include "tools/cli/options/Options.h"

#include "absl/strings/str_split.h"

void hloc::fuzz(std::string_view bytes) {
  std::vector<std::string> words = absl::StrSplit(cli::toAbseil(bytes), '\n');
  for (cli::Tool tool : {cli::Tool::Hloc, cli::Tool::HlocRun})
    cli::parseOptions(tool, words).IgnoreError();
}
