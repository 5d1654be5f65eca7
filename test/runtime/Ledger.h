// Checks of a session's memory that hold for every device and library.

#ifndef HLOC_TEST_RUNTIME_LEDGER_H
#define HLOC_TEST_RUNTIME_LEDGER_H

#include "test/runtime/TestArtifact.h"

#include <functional>
#include <map>

namespace hloc {

/// Keeps account of what a session holds, and can refuse one allocation.
struct Ledger {
  hloc_allocator getCallbacks() {
    return {sizeof(hloc_allocator), 0, this,
            [](void *state, const char *, size_t size, size_t) -> void * {
              auto &self = *static_cast<Ledger *>(state);
              if (self.numRequests++ == self.refused)
                return nullptr;
              void *address = self.allocate(size);
              self.held[address] = size;
              return address;
            },
            [](void *state, const char *, void *address, size_t size) {
              auto &self = *static_cast<Ledger *>(state);
              EXPECT_EQ(self.held[address], size);
              self.held.erase(address);
              self.release(address);
            }};
  }

  size_t countBytes() const {
    size_t total = 0;
    for (auto [address, size] : held)
      total += size;
    return total;
  }

  std::function<void *(size_t)> allocate;
  std::function<void(void *)> release;
  int numRequests = 0, refused = -1;
  std::map<void *, size_t> held;
};

/// A session holds just what it says, and refusing any one of its allocations
/// gives an error and leaks nothing.
inline void checkEveryAllocation(TestArtifact &artifact, SessionOptions options,
                                 Ledger ledger) {
  hloc_allocator callbacks = ledger.getCallbacks();
  options.allocator = &callbacks;
  for (uint32_t redzones : {0, 1}) {
    options.redzones = redzones;
    ledger.numRequests = 0;
    ledger.refused = -1;
    {
      Session session = orDie(artifact.open(options));
      EXPECT_EQ(hloc_session_memory_size(session.get(), session.device()),
                ledger.countBytes());
    }
    ASSERT_THAT(ledger.held, testing::IsEmpty());
    int count = ledger.numRequests;
    ASSERT_GT(count, 1);
    for (ledger.refused = 0; ledger.refused < count; ++ledger.refused) {
      ledger.numRequests = 0;
      EXPECT_THAT(artifact.open(options).error(),
                  Fails(HLOC_ERROR_OUT_OF_MEMORY, "out of memory"));
      EXPECT_THAT(ledger.held, testing::IsEmpty());
    }
  }
}

/// A program that makes its first library call.
inline int64_t callOnce(const hloc_services *services, hloc_abi_run *run,
                        void *const *) {
  return services->call_library(run, 0);
}

/// QR of `batch` matrices of order `n`: "a" is donated to the first output.
inline void addQr(TestArtifact &artifact, int64_t batch, int64_t n) {
  artifact.addInput("a", HLOC_F32, batch * n * n);
  int64_t packed = artifact.addOutput("packed", HLOC_F32, batch * n * n, 0);
  artifact.addCall(HLOC_ROUTINE_GEQRF,
                   {packed, artifact.addTemporary(4 * batch * n),
                    artifact.addScratch(), artifact.addTemporary(4 * batch)},
                   {HLOC_F32, batch, n, n, 0, 0});
}

} // namespace hloc

#endif // HLOC_TEST_RUNTIME_LEDGER_H
