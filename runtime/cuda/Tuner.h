// Chooses among a library's algorithms by trying them, while a session is made.

#ifndef HLOC_RUNTIME_CUDA_TUNER_H
#define HLOC_RUNTIME_CUDA_TUNER_H

#include "runtime/cuda/LibraryCall.h"

namespace hloc::runtime {

struct Candidate {
  std::string name;
  size_t workspaceSize;
};

/// A call whose buffers are its inputs, one output and its scratch.
class Tunable {
public:
  /// Queues it, given the address of each of those.
  virtual Status runCandidate(size_t index, void *const *addresses) = 0;

protected:
  ~Tunable() = default;
};

struct Verdict {
  size_t best;
  /// Names the candidates that were discarded, too.
  std::string reason;
};

/// Runs each candidate on made-up values of the real type `type`, in buffers of
/// its own between guard bytes, which it frees again. Gives the fastest of
/// those that stay in bounds and agree with most of the others.
Result<Verdict> tune(const CallSite &site, Tunable &call,
                     std::span<const Candidate> candidates,
                     hloc_element_type type);

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_CUDA_TUNER_H
