#include "tools/cli/io/Progress.h"

#include "support/BlockedSignals.h"

#include <cstdio>
#include <cstdlib>
#include <unistd.h>

namespace hloc::cli {

Progress::Progress(std::string firstStage) : stage(std::move(firstStage)) {
  const char *terminal = std::getenv("TERM");
  if (isatty(STDERR_FILENO) && (!terminal || std::string(terminal) != "dumb")) {
    // Signals are left to the thread that knows when a file is half named.
    BlockedSignals blocked;
    thread = std::thread(&Progress::show, this);
  }
}

Progress::~Progress() {
  std::unique_lock lock(mutex);
  hasEnded = true;
  lock.unlock();
  ended.notify_one();
  if (thread.joinable())
    thread.join();
}

void Progress::begin(std::string nextStage) {
  std::lock_guard lock(mutex);
  stage = std::move(nextStage);
}

void Progress::show() {
  std::unique_lock lock(mutex);
  int seconds = 0;
  // The cursor goes back to the start, so that a warning overwrites the line.
  while (
      !ended.wait_for(lock, std::chrono::seconds(1), [&] { return hasEnded; }))
    std::fprintf(stderr, "\033[K%d s: %s\r", ++seconds, stage.c_str());
  if (seconds > 0)
    std::fputs("\033[K", stderr);
}

} // namespace hloc::cli
