#include "tools/gpusim/launcher/Simulation.h"

#include "support/OutputFile.h"
#include "tools/gpusim/core/Text.h"
#include "tools/gpusim/launcher/Stats.h"

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace hloc::gpusim {
namespace {

namespace fs = std::filesystem;

template <typename... Parts>
int fail(const Parts &...message) {
  std::fputs(concat("hloc-gpusim: ", message..., "\n").c_str(), stderr);
  return 1;
}

std::string getVariable(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

/// Removes the folder with all that it holds.
class ScratchFolder {
public:
  ScratchFolder() {
    std::error_code error;
    std::string pattern = fs::absolute(
        fs::temp_directory_path(error) / "hloc-gpusim-XXXXXX", error);
    if (mkdtemp(pattern.data()))
      path = pattern;
  }
  ScratchFolder(const ScratchFolder &) = delete;
  ~ScratchFolder() {
    std::error_code error;
    fs::remove_all(path, error);
  }

  /// Empty if it could not be made.
  const fs::path &getPath() const { return path; }

private:
  fs::path path;
};

/// The folder that holds bin/ and lib/.
fs::path getInstallRoot() {
  std::error_code error;
  return fs::canonical("/proc/self/exe", error).parent_path().parent_path();
}

std::string findPtxas() {
  std::string folders =
      concat(getVariable("CUDA_HOME"), "/bin:", getVariable("PATH"),
             ":/usr/local/cuda/bin:" HLOC_BUILD_CUDA_ROOT "/bin");
  for (size_t start = 0; start < folders.size();) {
    size_t end = std::min(folders.find(':', start), folders.size());
    fs::path candidate = fs::path(folders.substr(start, end - start)) / "ptxas";
    if (candidate.is_absolute() && access(candidate.c_str(), X_OK) == 0)
      return candidate;
    start = end + 1;
  }
  return {};
}

ControlBlock *createControlBlock(const fs::path &path) {
  int file = open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (file < 0)
    return nullptr;
  void *memory = MAP_FAILED;
  if (ftruncate(file, sizeof(ControlBlock)) == 0)
    memory = mmap(nullptr, sizeof(ControlBlock), PROT_READ | PROT_WRITE,
                  MAP_SHARED, file, 0);
  close(file);
  return memory == MAP_FAILED ? nullptr : new (memory) ControlBlock;
}

/// The loader gives up at an empty file, where it would skip a missing one and
/// go on to find the real library.
void overrideLibraries(const Options &options, const fs::path &standIns,
                       const fs::path &folder) {
  for (auto [name, soname, olderSoname, olderFile] : kStandIns) {
    bool isMissing = std::ranges::count(options.missingLibraries, name) != 0;
    bool isOlder = options.settings.cuda == 12;
    std::error_code error;
    if (isMissing)
      std::ofstream(folder / olderSoname).flush();
    else if (isOlder)
      fs::create_symlink(standIns / olderFile, folder / olderSoname, error);
    if (isMissing || (isOlder && soname != olderSoname))
      std::ofstream(folder / soname).flush();
  }
}

volatile std::sig_atomic_t commandProcess = 0, earlySignal = 0;

void forwardSignal(int signal) {
  if (commandProcess != 0)
    kill(commandProcess, signal);
  else
    earlySignal = signal;
}

int runCommand(const std::vector<char *> &command) {
  pid_t child = fork();
  if (child < 0)
    return fail("cannot start a process: ", std::strerror(errno));
  if (child == 0) {
    // A test runner's timeout kills only this launcher.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execvp(command[0], command.data());
    int error = errno;
    fail("cannot run '", command[0], "': ", std::strerror(error));
    _exit(error == ENOENT ? 127 : 126);
  }
  commandProcess = child;
  if (earlySignal != 0)
    kill(child, earlySignal);
  int status = 0;
  while (waitpid(child, &status, 0) < 0)
    if (errno != EINTR)
      return fail("cannot wait for the command: ", std::strerror(errno));
  if (WIFEXITED(status))
    return WEXITSTATUS(status);
  fail("'", command[0],
       "' was ended by a signal: ", strsignal(WTERMSIG(status)));
  return 128 + WTERMSIG(status);
}

} // namespace

int simulate(const Options &options) {
  fs::path standIns = getInstallRoot() / "lib" / "gpusim";
  if (access((standIns / "libcuda.so.1").c_str(), R_OK) != 0)
    return fail("the simulated driver is missing from ", standIns.native(),
                "; keep bin/ and lib/ together");
  // The loader would split such a path, and might then find a real driver.
  if (standIns.native().find_first_of(":;") != std::string::npos)
    return fail("cannot load libraries from ", standIns.native(),
                "; move hloc to a path without ':' or ';'");
  // A signal that ended this process would leave the folder behind.
  for (int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXFSZ})
    if (std::signal(signal, forwardSignal) == SIG_IGN)
      std::signal(signal, SIG_IGN);
  ScratchFolder scratch;
  fs::path controlPath = scratch.getPath() / "control";
  ControlBlock *block =
      scratch.getPath().empty() ? nullptr : createControlBlock(controlPath);
  if (!block)
    return fail("cannot write to the temporary folder: ", std::strerror(errno),
                "; set TMPDIR");

  Settings &settings = block->settings = options.settings;
  scratch.getPath().native().copy(settings.scratchFolder.data(),
                                  settings.scratchFolder.size() - 1);
  settings.countsTraffic = !options.statsPath.empty();
  if (options.usesPtxas)
    findPtxas().copy(settings.ptxas.data(), settings.ptxas.size() - 1);

  std::string searchPath = standIns;
  if (!options.missingLibraries.empty() || settings.cuda == 12) {
    overrideLibraries(options, standIns, scratch.getPath());
    searchPath = concat(scratch.getPath().native(), ":", searchPath);
  }
  if (std::string inherited = getVariable("LD_LIBRARY_PATH");
      !inherited.empty())
    searchPath += ":" + inherited;
  setenv("LD_LIBRARY_PATH", searchPath.c_str(), 1);
  setenv(kControlVariable, controlPath.c_str(), 1);

  int status = runCommand(options.command);
  bool hasFailed = block->faults > 0;
  if (!options.statsPath.empty()) {
    OutputFile stats(options.statsPath);
    stats.write(formatStats(*block));
    if (!stats.commit())
      hasFailed = fail("cannot write ", options.statsPath, ": ",
                       std::strerror(errno)) != 0;
  }
  return status == 0 && hasFailed ? 1 : status;
}

} // namespace hloc::gpusim
