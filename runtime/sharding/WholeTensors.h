// Gives one device its shards of the caller's whole tensors, and takes them
// back. A shard that is one run of the whole is used where it lies.

#ifndef HLOC_RUNTIME_SHARDING_WHOLETENSORS_H
#define HLOC_RUNTIME_SHARDING_WHOLETENSORS_H

#include "runtime/sharding/LocalModel.h"

namespace hloc::runtime {

class WholeTensors {
public:
  WholeTensors(const Signature &signature, int64_t device);

  /// `wholeOutputs` may be empty. The buffers are in host memory.
  void take(Buffers wholeInputs, Buffers wholeOutputs);
  /// Whether that output is left to copy from `outputs`.
  bool isStaged(size_t output) const {
    return outputs[output].data == room[output].data();
  }
  /// Copies those of which no lower device has the same.
  void put(Buffers wholeOutputs) const;

  std::vector<hloc_buffer> inputs, outputs;

private:
  /// Null unless the shard lies in one piece.
  void *findInPlace(const hloc_tensor_info &tensor,
                    const hloc_buffer &whole) const;
  hloc_buffer stage(size_t slot, const hloc_tensor_info &tensor);

  const Signature &signature;
  int64_t device;
  /// For each output and then each input, once it has needed any.
  std::vector<std::vector<std::byte>> room;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_SHARDING_WHOLETENSORS_H
