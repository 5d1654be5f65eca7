#include "runtime/model/BufferChecker.h"

#include <algorithm>
#include <cinttypes>

namespace hloc::runtime {

static std::string spellShape(const int64_t *dims, size_t rank) {
  std::string text = "[";
  for (size_t i = 0; i < rank; ++i)
    text += format("%s%" PRId64, i ? "," : "", dims[i]);
  return text + "]";
}

static size_t getAlignment(int32_t type) {
  bool isComplex = type == HLOC_C64 || type == HLOC_C128;
  return hloc_element_type_size(type) / (isComplex ? 2 : 1);
}

[[gnu::cold]] static std::unexpected<Error>
refuse(const char *role, const hloc_tensor_info &tensor,
       const std::string &fault) {
  return fail(HLOC_ERROR_INVALID_ARGUMENT, "%s '%s' is %s%s, but its buffer %s",
              role, tensor.name, hloc_element_type_name(tensor.element_type),
              spellShape(tensor.dims, tensor.rank).c_str(), fault.c_str());
}

static Status checkBuffer(const char *role, const hloc_tensor_info &tensor,
                          const hloc_buffer &buffer) {
  if (buffer.reserved[0] || buffer.reserved[1] ||
      (buffer.location != HLOC_LOCATION_HOST &&
       buffer.location != HLOC_LOCATION_DEVICE))
    return refuse(role, tensor, "has stray fields; start it from zeros");
  if (buffer.element_type && buffer.element_type != tensor.element_type) {
    const char *name = hloc_element_type_name(buffer.element_type);
    return refuse(role, tensor,
                  format("holds %s", name ? name : "an unknown type"));
  }
  if (buffer.dims && !std::ranges::equal(std::span(buffer.dims, buffer.rank),
                                         std::span(tensor.dims, tensor.rank)))
    return refuse(role, tensor,
                  "has shape " + spellShape(buffer.dims, buffer.rank));
  if (buffer.size != tensor.size)
    return refuse(role, tensor,
                  format("has %zu bytes, not %zu", buffer.size, tensor.size));
  if (tensor.size == 0)
    return {};
  if (!buffer.data)
    return refuse(role, tensor, "is null");
  size_t alignment = getAlignment(tensor.element_type);
  if (reinterpret_cast<uintptr_t>(buffer.data) & (alignment - 1))
    return refuse(role, tensor,
                  format("is not aligned to %zu bytes", alignment));
  return {};
}

static Status checkList(const char *role,
                        const std::vector<hloc_tensor_info> &tensors,
                        Buffers buffers) {
  if (buffers.size() != tensors.size())
    return fail(HLOC_ERROR_INVALID_ARGUMENT,
                "the model has %zu %s%s, but the run was given %zu",
                tensors.size(), role, tensors.size() == 1 ? "" : "s",
                buffers.size());
  for (size_t i = 0; i < tensors.size(); ++i)
    HLOC_TRY(checkBuffer(role, tensors[i], buffers[i]));
  return {};
}

BufferChecker::BufferChecker(const Signature &signature)
    : signature(&signature), recipients(signature.inputs.size(), -1),
      extents(signature.inputs.size() + signature.outputs.size()) {
  for (size_t i = 0; i < signature.outputs.size(); ++i)
    if (int64_t donor = signature.outputs[i].donated_input; donor >= 0)
      recipients[donor] = i;
}

Status BufferChecker::check(Buffers inputs, Buffers outputs) {
  HLOC_TRY(checkList("input", signature->inputs, inputs));
  HLOC_TRY(checkList("output", signature->outputs, outputs));
  return checkOverlap(inputs, outputs);
}

/// Host and GPU addresses share one space, so one sweep covers both.
Status BufferChecker::checkOverlap(Buffers inputs, Buffers outputs) {
  size_t count = 0;
  auto add = [&](const hloc_buffer &buffer, const hloc_tensor_info &tensor,
                 bool isOutput) {
    auto begin = reinterpret_cast<uintptr_t>(buffer.data);
    if (buffer.size != 0)
      extents[count++] = {begin, begin + buffer.size, &tensor, isOutput};
  };
  for (size_t i = 0; i < inputs.size(); ++i)
    if (recipients[i] < 0 || outputs[recipients[i]].data != inputs[i].data)
      add(inputs[i], signature->inputs[i], false);
  for (size_t i = 0; i < outputs.size(); ++i)
    add(outputs[i], signature->outputs[i], true);

  std::span<Extent> sorted(extents.data(), count);
  std::ranges::sort(sorted, {}, &Extent::begin);
  // An output that overlaps nothing so far ends last, so the extent that
  // reaches furthest is the only one to compare with.
  const Extent *furthest = nullptr;
  for (const Extent &extent : sorted) {
    if (furthest && extent.begin < furthest->end &&
        (extent.isOutput || furthest->isOutput)) {
      const Extent &output = extent.isOutput ? extent : *furthest;
      const Extent &other = extent.isOutput ? *furthest : extent;
      return fail(HLOC_ERROR_INVALID_ARGUMENT,
                  "output '%s' overlaps %s '%s'; give it memory of its own",
                  output.tensor->name, other.isOutput ? "output" : "input",
                  other.tensor->name);
    }
    if (!furthest || extent.end > furthest->end)
      furthest = &extent;
  }
  return {};
}

} // namespace hloc::runtime
