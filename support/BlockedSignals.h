#ifndef HLOC_SUPPORT_BLOCKEDSIGNALS_H
#define HLOC_SUPPORT_BLOCKEDSIGNALS_H

#include <csignal>

namespace hloc {

/// Keeps signals from this thread while it lives, and from threads that start
/// meanwhile for good.
class BlockedSignals {
public:
  BlockedSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
  }
  BlockedSignals(const BlockedSignals &) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &previous, nullptr); }

private:
  sigset_t previous;
};

} // namespace hloc

#endif // HLOC_SUPPORT_BLOCKEDSIGNALS_H
