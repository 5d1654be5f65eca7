// A link between the ranks of a communicator. No call of it blocks in MPI, so a
// rank that fails or falls silent ends every wait.

#ifndef HLOC_RUNTIME_SHARDING_MPILINK_H
#define HLOC_RUNTIME_SHARDING_MPILINK_H

#include "runtime/sharding/Link.h"
#include "runtime/sharding/Mpi.h"
#include "runtime/sharding/Waiting.h"

#include <memory>

namespace hloc::runtime {

class MpiLink final : public Link {
public:
  /// It talks on a duplicate, and so never meets the application's messages.
  static Result<std::unique_ptr<MpiLink>>
  open(const hloc_session_options &options);
  MpiLink(const Mpi &mpi, std::chrono::nanoseconds timeout)
      : mpi(mpi), timeout(timeout) {}
  ~MpiLink() override;

  int64_t getRank() const { return rank; }
  int64_t getSize() const { return size; }

  Status exchange(Messages sends, Messages receives, uint32_t tag) override;
  /// The least and the greatest of the ranks' values.
  Result<std::pair<int64_t, int64_t>> findRange(int64_t value);
  /// The packet of each rank.
  Result<std::vector<Packet>> share(Packet own);

  /// Fails if another rank has said that it has.
  Status listen();
  /// Says so to the others, unless one of them was first. It is broken then.
  void abort(const char *cause);
  bool isBroken() const { return hasAborted; }

private:
  struct Request {
    Mpi::Handle handle = 0;
    int64_t peer;
    bool isReceive;
  };
  struct Notice {
    int64_t rank;
    char cause[1016];
  };

  Status check(int result) const;
  Status post(const Message &message, bool isReceive, int tag);
  Status awaitRequests();
  void dropRequests();

  const Mpi &mpi;
  std::chrono::nanoseconds timeout;
  Mpi::Handle communicator = 0, listener = 0;
  int rank = 0, size = 0;
  std::vector<Request> requests;
  Notice heard = {};
  bool isListening = false, hasHeard = false, hasAborted = false;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_SHARDING_MPILINK_H
