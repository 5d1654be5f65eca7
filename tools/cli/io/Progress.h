#ifndef HLOC_TOOLS_CLI_IO_PROGRESS_H
#define HLOC_TOOLS_CLI_IO_PROGRESS_H

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

namespace hloc::cli {

/// Once a second has passed, keeps a line on standard error that says what is
/// being done, if that is a terminal. Erases it when it is destroyed.
class Progress {
public:
  explicit Progress(std::string firstStage);
  ~Progress();

  void begin(std::string nextStage);

private:
  void show();

  std::mutex mutex;
  std::condition_variable ended;
  std::string stage;
  bool hasEnded = false;
  std::thread thread;
};

} // namespace hloc::cli

#endif // HLOC_TOOLS_CLI_IO_PROGRESS_H
