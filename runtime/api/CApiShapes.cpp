// The part of the C API that gives the shapes of outputs. A static link takes
// it only if the application asks.

#include "runtime/api/CApi.h"

using namespace hloc::runtime;

using DimsList = std::span<int64_t *const>;

static Status writeDims(const Shapes &shapes, size_t count, DimsList dims) {
  if (dims.size() != count)
    return fail(HLOC_ERROR_INVALID_ARGUMENT,
                "num_outputs is %zu, but the model has %zu", dims.size(),
                count);
  if (!dims.empty())
    HLOC_TRY(require(static_cast<const void *>(dims.data()), "out_dims"));
  for (size_t i = 0; i < dims.size(); ++i)
    if (dims[i])
      std::copy_n(shapes.outputs[i].dims, shapes.outputs[i].rank, dims[i]);
  return {};
}

/// Lowers the bounds in `dims` to the sizes that the run has found.
static Status readFoundSizes(const Devices &devices, const Entry &entry,
                             DimsList dims) {
  const LoadedProgram &program = entry.getProgram();
  int64_t buffer = program.getFoundBuffer();
  std::vector<int64_t> found(program.getBuffers()[buffer].size /
                             sizeof(int64_t));
  HLOC_TRY(devices.doAndWait([&] {
    return devices.copy({nullptr, found.data()}, program.getPlace(buffer),
                        std::span(found).size_bytes());
  }));
  const hloc_abi_entry &varying = *entry.getSignature().varying;
  for (size_t i = 0; i < dims.size(); ++i) {
    const hloc_abi_tensor &output = varying.outputs[i];
    for (int64_t axis = 0; dims[i] && output.dim_rows && axis < output.rank;
         ++axis)
      if (SizeRow row = getSizeRow(varying.size_table, output.dim_rows[axis]);
          row.op == HLOC_SIZE_FOUND)
        dims[i][axis] = std::clamp<int64_t>(found[row.a], 0, dims[i][axis]);
  }
  return {};
}

Status Session::getOutputDims(size_t entry, DimsList dims) {
  HLOC_TRY(checkProcess());
  std::lock_guard lock(turn);
  const Shapes *shapes =
      lastEntry && lastEntryIndex == entry ? lastEntry->getShapes() : nullptr;
  if (!shapes)
    return fail(HLOC_ERROR_INVALID_ARGUMENT,
                "the outputs have no shapes: the session's last run must be of "
                "entry point %zu, and succeed",
                entry);
  const Signature &signature = lastEntry->getSignature();
  HLOC_TRY(writeDims(*shapes, signature.numOutputs, dims));
  if (!signature.findsSizes)
    return {};
  ForkDelay delay;
  DeviceScope scope(*getPrimary().device);
  return readFoundSizes(state.devices, *lastEntry, dims);
}

hloc_status *hloc_model_output_dims(const hloc_model *model, size_t entry,
                                    const hloc_buffer *inputs, size_t numInputs,
                                    int64_t *const *outDims,
                                    size_t numOutputs) {
  return toStatus([&]() -> Status {
    HLOC_TRY(require(model, "model"));
    if (numInputs != 0)
      HLOC_TRY(require(inputs, "inputs"));
    const std::vector<Signature> &signatures = model->model->getSignatures();
    HLOC_TRY(checkEntry(entry, signatures.size()));
    const Signature &signature = signatures[entry];
    Shapes shapes(signature);
    HLOC_TRY(checkCount("input", signature.numInputs, numInputs));
    std::vector<hloc_buffer> all(signature.inputs.size());
    for (size_t i = 0; i < all.size(); ++i)
      all[i] = i < numInputs ? inputs[i]
                             : hloc_buffer{.rank = signature.inputs[i].rank,
                                           .dims = signature.inputs[i].dims};
    HLOC_TRY(shapes.choose(all, /*isGuess=*/all.size() != numInputs));
    for (size_t i = 0; all.size() == numInputs && i < numInputs; ++i)
      HLOC_TRY(checkShape("input", shapes.inputs[i], inputs[i]));
    return writeDims(shapes, signature.numOutputs, {outDims, numOutputs});
  });
}

hloc_status *hloc_session_output_dims(hloc_session *session, size_t entry,
                                      int64_t *const *outDims,
                                      size_t numOutputs) {
  return toStatus([&] {
    if (session && session->group)
      return GroupTurn(*session->group)
          ->getOutputDims(entry, {outDims, numOutputs});
    return session
               ? session->session->getOutputDims(entry, {outDims, numOutputs})
               : require(session, "session");
  });
}
