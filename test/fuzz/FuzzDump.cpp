// Dumps, as `hloc debug` lists and compares them, and traces. An input is two
// indices and the one array that both may name, with two zeros between them.

#include "test/fuzz/Fuzzer.h"
#include "tools/cli/debug/Diff.h"
#include "tools/cli/debug/Dump.h"
#include "tools/cli/debug/Profile.h"

#include "absl/strings/str_split.h"

#include <filesystem>
#include <fstream>
#include <sstream>

static void writeDump(const std::filesystem::path &folder,
                      const std::string &index, const std::string &array) {
  std::filesystem::create_directory(folder);
  std::ofstream(folder / "index.jsonl") << index;
  std::ofstream(folder / "000000.npy") << array;
}

void hloc::fuzz(std::string_view bytes) {
  std::vector<std::string> parts = absl::StrSplit(
      cli::toAbseil(bytes), absl::MaxSplits(absl::string_view("\0\0", 2), 2));
  parts.resize(3);
  cli::Options options;
  options.subject = "ours";
  options.diff = "theirs";
  writeDump(options.subject, parts[0], parts[2]);
  writeDump(options.diff, parts[1], parts[2]);

  std::ostringstream out;
  cli::readProfile("ours/index.jsonl").IgnoreError();
  cli::condenseDump(options.subject, out).IgnoreError();
  cli::listDump(options, out, out).IgnoreError();
  cli::diffDumps(options, out).IgnoreError();
  options.tensors = {"s*"};
  options.printsValues = true;
  cli::listDump(options, out, out).IgnoreError();
}
