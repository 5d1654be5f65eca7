#include "runtime/sharding/WholeTensors.h"

namespace hloc::runtime {

WholeTensors::WholeTensors(const Signature &signature, int64_t device)
    : inputs(signature.numInputs), outputs(signature.numOutputs),
      signature(signature), device(device),
      room(inputs.size() + outputs.size()) {}

void *WholeTensors::findInPlace(const hloc_tensor_info &tensor,
                                const hloc_buffer &whole) const {
  Shard shard = getShard(tensor, device);
  std::optional<size_t> offset = shard.findOffset();
  return offset ? static_cast<char *>(whole.data) + *offset : nullptr;
}

hloc_buffer WholeTensors::stage(size_t slot, const hloc_tensor_info &tensor) {
  room[slot].resize(getShard(tensor, device).getSize());
  return {.data = room[slot].data(), .size = room[slot].size()};
}

void WholeTensors::take(Buffers wholeInputs, Buffers wholeOutputs) {
  std::ranges::fill(inputs, hloc_buffer{});
  for (size_t i = 0; i < outputs.size(); ++i) {
    const hloc_tensor_info &tensor = signature.outputs[i];
    Shard shard = getShard(tensor, device);
    // Other devices may still be reading the input that is donated.
    bool isOwn = !wholeOutputs.empty() && shard.isFirstCopy() &&
                 tensor.donated_input < 0;
    void *place = isOwn ? findInPlace(tensor, wholeOutputs[i]) : nullptr;
    outputs[i] = place ? hloc_buffer{.data = place, .size = shard.getSize()}
                       : stage(i, tensor);
    if (tensor.donated_input >= 0)
      inputs[tensor.donated_input] = outputs[i];
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const hloc_tensor_info &tensor = signature.inputs[i];
    Shard shard = getShard(tensor, device);
    if (void *place =
            inputs[i].data ? nullptr : findInPlace(tensor, wholeInputs[i])) {
      inputs[i] = {.data = place, .size = shard.getSize()};
      continue;
    }
    if (!inputs[i].data)
      inputs[i] = stage(outputs.size() + i, tensor);
    shard.take(inputs[i].data, wholeInputs[i].data);
  }
}

void WholeTensors::put(Buffers wholeOutputs) const {
  for (size_t i = 0; i < wholeOutputs.size(); ++i)
    if (Shard shard = getShard(signature.outputs[i], device);
        isStaged(i) && shard.isFirstCopy())
      shard.put(wholeOutputs[i].data, outputs[i].data);
}

} // namespace hloc::runtime
