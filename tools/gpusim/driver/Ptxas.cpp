// Asks NVIDIA's assembler about loaded PTX: the interpreter accepts some that
// a real driver would not. An accepted text is remembered as a file that
// lists its kernels' registers.

#include "tools/gpusim/driver/Module.h"

#include <cerrno>
#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

namespace hloc::gpusim {
namespace {

namespace fs = std::filesystem;

/// The oldest GPU that CUDA 13's ptxas knows.
constexpr uint64_t kOldestSm = 75;

std::string hashText(std::string_view text) {
  uint64_t first = text.size();
  uint64_t second = 1;
  for (unsigned char byte : text) {
    first = mixBits(first + byte);
    second = mixBits(second ^ first) + byte;
  }
  return concat(Hex{first}, "-", Hex{second});
}

/// Empty if the folder is not this user's own.
fs::path getCacheFolder() {
  std::error_code error;
  fs::path folder = fs::temp_directory_path(error) /
                    concat("hloc-gpusim-ptxas-v1-", getuid());
  mkdir(folder.c_str(), 0700);
  struct stat status{};
  return lstat(folder.c_str(), &status) == 0 && status.st_uid == getuid()
             ? folder
             : fs::path();
}

/// Returns the wait status, or nothing if the program could not be run.
std::optional<int> runLogged(std::vector<std::string> command,
                             const fs::path &log) {
  std::vector<char *> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string &word : command)
    arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  int error = posix_spawn(&child, arguments[0], &actions, nullptr,
                          arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    return std::nullopt;
  int status = 0;
  while (waitpid(child, &status, 0) < 0)
    if (errno != EINTR)
      return std::nullopt;
  return status;
}

std::string readFile(const fs::path &path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator(file), {}};
}

RegisterCounts recall(const fs::path &verdict) {
  RegisterCounts registers;
  std::ifstream file(verdict);
  for (std::string name; file >> name;)
    file >> registers[name];
  return registers;
}

/// By renaming, since another process may be reading.
void remember(const fs::path &verdict, const RegisterCounts &registers) {
  fs::path draft = concat(verdict.native(), ".", getpid());
  std::ofstream file(draft);
  for (const auto &[name, count] : registers)
    file << name << ' ' << count << '\n';
  std::error_code error;
  if (file.flush())
    fs::rename(draft, verdict, error);
}

} // namespace

RegisterCounts checkWithPtxas(const std::string &text) {
  const char *ptxas = getSettings().ptxas.data();
  struct stat program{};
  if (!*ptxas || stat(ptxas, &program) != 0)
    return {};
  std::string target =
      concat("-arch=sm_", std::max(getSettings().sm, kOldestSm));
  bool optimizes = getSettings().countsTraffic;
  std::string level = optimizes ? "-O3" : "-O0";
  fs::path cache = getCacheFolder();
  fs::path verdict =
      cache / hashText(concat(ptxas, program.st_mtime, target, level, text));
  if (!cache.empty() && access(verdict.c_str(), F_OK) == 0)
    return recall(verdict);

  fs::path stem = fs::path(getSettings().scratchFolder.data()) /
                  concat("module-", getpid());
  fs::path source = concat(stem.native(), ".ptx");
  fs::path log = concat(stem.native(), ".log");
  fs::path output = concat(stem.native(), ".cubin");
  std::ofstream(source) << text;
  std::optional<int> status =
      runLogged({ptxas, target, level, source, "-o", output}, log);
  if (!require(status.has_value(), CUDA_ERROR_JIT_COMPILER_NOT_FOUND,
               "cannot run ", ptxas, "; pass --no-ptxas to do without it") ||
      !require(status == 0, CUDA_ERROR_INVALID_PTX,
               "ptxas rejects the module:\n", readFile(log)))
    return {};
  RegisterCounts registers;
  if (optimizes)
    registers = readCubin(readFile(output)).value_or(Cubin()).registers;
  if (!cache.empty())
    remember(verdict, registers);
  return registers;
}

} // namespace hloc::gpusim
