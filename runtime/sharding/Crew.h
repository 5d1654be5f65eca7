// The threads that run a process's devices.

#ifndef HLOC_RUNTIME_SHARDING_CREW_H
#define HLOC_RUNTIME_SHARDING_CREW_H

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace hloc::runtime {

class Crew {
public:
  /// The calling thread does the tasks below `first` itself. Each other thread
  /// begins with `prologue`.
  Crew(size_t first, size_t count, void (*prologue)());
  ~Crew();

  /// Whether the system has given it all of its threads.
  bool isWhole() const { return first + threads.size() == count; }
  /// Has each thread do its `task`, which must outlast that.
  void start(const std::function<void(size_t)> &task);
  /// Whether all are done. It waits for a short while at most.
  bool await();

private:
  void serve(size_t index);

  size_t first, count;
  std::vector<std::thread> threads;
  const std::function<void(size_t)> *task = nullptr;
  std::mutex mutex;
  std::condition_variable started, done;
  std::atomic<size_t> numRounds = 0, numBusy = 0;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_SHARDING_CREW_H
