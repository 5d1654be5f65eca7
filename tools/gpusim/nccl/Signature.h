// The kinds of communication, and what ranks must agree on.

#ifndef HLOC_TOOLS_GPUSIM_NCCL_SIGNATURE_H
#define HLOC_TOOLS_GPUSIM_NCCL_SIGNATURE_H

#include <nccl.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace hloc::gpusim {

enum class CallKind : uint8_t {
  AllReduce,
  Reduce,
  ReduceScatter,
  AllGather,
  Gather,
  Scatter,
  AlltoAll,
  Broadcast,
  Split,
  Send,
  Recv,
};

/// In a collective, each rank gives each rank, itself too, a part of `count`
/// elements or nothing.
struct CallPattern {
  const char *name;
  /// The input has a part for each rank; the output has one from each rank.
  bool scatters = false, gathers = false;
  bool reduces = false;
  bool onlyFromRoot = false, onlyToRoot = false;
};

struct Signature {
  bool operator==(const Signature &) const = default;

  const CallPattern &getPattern() const;
  bool isCollective() const { return kind < CallKind::Send; }
  /// Zero for what is no type.
  uint64_t getElementSize() const;
  uint64_t getPartSize() const { return count * getElementSize(); }
  /// What the other side of a transfer must have.
  Signature getCounterpart() const;
  std::string describe() const;

  CallKind kind = CallKind::AllReduce;
  uint64_t count = 0;
  ncclDataType_t type = ncclUint8;
  ncclRedOp_t reduction = ncclSum;
  int root = 0;
};

using Bytes = std::vector<std::byte>;

bool canReduce(ncclDataType_t type);
/// The same bits on every rank. The seed chooses the order.
Bytes reduce(const Signature &signature, std::span<const Bytes> parts);

} // namespace hloc::gpusim

#endif
