// Watches a run on several devices. Each record says which device saw it. What
// HLOC_DEBUG_FIND_NAN finds waits for the end of the run, since a NaN that one
// device makes reaches the others through their collectives.

#ifndef HLOC_RUNTIME_SHARDING_WATCHING_H
#define HLOC_RUNTIME_SHARDING_WATCHING_H

#include "hloc/abi.h"
#include "runtime/debug/Sink.h"
#include "runtime/sharding/Link.h"

#include <deque>

namespace hloc::runtime {

/// Stands between one device and the caller's sinks.
class DeviceWatches {
public:
  DeviceWatches(std::span<const hloc_watch> given, int64_t device);

  /// Gives the caller's sinks the `findings` of all devices, in the order of
  /// the program, but none that only passes on another device's.
  void deliver(std::vector<Packet> findings,
               const hloc_abi_debug_entry &entry) const;

  std::vector<hloc_watch> watches;
  Packet findings;

private:
  struct Relay final : hloc_sink {
    Relay(DeviceWatches &owner, hloc_sink &sink, size_t number)
        : owner(owner), sink(sink), number(number) {}
    void send(hloc_record record, std::string_view members) override;
    Status check() override { return sink.check(); }

    DeviceWatches &owner;
    hloc_sink &sink;
    size_t number;
  };

  int64_t device;
  std::deque<Relay> relays;
  std::deque<std::vector<hloc_sink *>> lists;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_SHARDING_WATCHING_H
