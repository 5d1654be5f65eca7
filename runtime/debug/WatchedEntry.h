// What a session needs of a Watcher. A static link takes the class itself only
// if the application uses hloc/debug.h.

#ifndef HLOC_RUNTIME_DEBUG_WATCHEDENTRY_H
#define HLOC_RUNTIME_DEBUG_WATCHEDENTRY_H

#include "hloc/debug.h"
#include "runtime/execution/Entry.h"

namespace hloc::runtime {

struct ProbeTable;

class WatchedEntry : public Observer {
public:
  virtual const ProbeTable &getProbes() const = 0;
  /// Whether its entry point has no outputs, and leaves all to the plain one.
  virtual bool onlyObserves() const = 0;
  /// Gives the entry point that the run numbered `run` is to use, with this as
  /// its observer.
  virtual Result<Entry *> prepare(std::span<const hloc_watch> watches,
                                  int64_t run) = 0;
};

/// Null in a static link that has left out CApiDebug.cpp.
[[gnu::weak]] std::unique_ptr<WatchedEntry>
createWatcher(SessionState &state, const Signature &signature,
              const hloc_abi_debug_target &target, size_t entry);

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_DEBUG_WATCHEDENTRY_H
