// Collectives, sends and receives: the checks that one rank can make alone.

#include "tools/gpusim/nccl/Communicator.h"

using namespace hloc::gpusim;

namespace {

Stream *findStream(Context &context, cudaStream_t handle) {
  if (handle && handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD) {
    auto *stream = lookUp<Stream>(handle);
    if (!stream ||
        !require(stream->context == &context, CUDA_ERROR_INVALID_CONTEXT,
                 "the stream belongs to a context on GPU ",
                 stream->context->ordinal,
                 ", and the communicator to another, on GPU ", context.ordinal))
      return nullptr;
  }
  return lookUpStream(context, handle);
}

Region resolveBuffer(const Call &call, std::string_view role,
                     const void *pointer, int parts) {
  const Context &context = *call.communicator->context;
  uint64_t size = call.signature.getPartSize() * parts;
  if (size == 0)
    return {};
  // Peer access makes no difference to NCCL.
  const Allocation *allocation =
      findAllocation(reinterpret_cast<uintptr_t>(pointer));
  if (allocation && !allocation->isHost())
    requireValue(allocation->context->ordinal == context.ordinal, role,
                 " is on GPU ", allocation->context->ordinal,
                 ", and the communicator on GPU ", context.ordinal);
  return Region::resolveOperand(context, role, pointer, size,
                                call.signature.getElementSize());
}

bool isValid(const Call &call) {
  const Signature &signature = call.signature;
  int size = call.communicator->getSize();
  auto requireRank = [&](const char *role, int rank) {
    return requireValue(rank >= 0 && rank < size, role, " is ", rank,
                        ", but there are ", size, " ranks");
  };
  return requireValue(signature.getElementSize() != 0, signature.type,
                      " is no data type") &&
         requireValue(static_cast<unsigned>(signature.reduction) < ncclNumOps,
                      signature.reduction, " is no reduction") &&
         requireValue(!signature.getPattern().reduces ||
                          canReduce(signature.type),
                      "reductions of 8-bit floats are not simulated") &&
         requireValue(signature.count <=
                          UINT64_MAX / signature.getElementSize() / size,
                      "the count, ", signature.count, ", is too large") &&
         requireRank("the root", signature.root) &&
         requireRank("the peer", call.peer);
}

/// In place, the smaller buffer is the rank's own part of the larger.
void requireInPlaceOrApart(const Call &call) {
  if (!call.input || !call.output || !call.input.overlaps(call.output))
    return;
  const CallPattern &pattern = call.signature.getPattern();
  uint64_t ownPart = call.communicator->rank * call.signature.getPartSize();
  requireValue(
      !(pattern.scatters && pattern.gathers) &&
          call.input.getData() + (pattern.scatters ? ownPart : 0) ==
              call.output.getData() + (pattern.gathers ? ownPart : 0),
      "the buffers overlap, but not as nccl.h asks of a call in place");
}

ncclResult_t communicate(Signature signature, const void *input, void *output,
                         ncclComm_t handle, cudaStream_t stream, int peer = 0) {
  const CallPattern &pattern = signature.getPattern();
  return callAsGroup(pattern.name, [&] {
    auto *communicator = lookUp<Communicator>(handle);
    if (!communicator)
      return;
    std::string name = concat(pattern.name, " on rank ", communicator->rank);
    Activity activity(name);
    Call call = {communicator, findStream(*communicator->context, stream),
                 signature, peer};
    if (!call.stream || !isValid(call))
      return;
    bool isRoot = communicator->rank == signature.root;
    int size = communicator->getSize();
    if (signature.kind != CallKind::Recv && (isRoot || !pattern.onlyFromRoot))
      call.input = resolveBuffer(call, "the send buffer", input,
                                 pattern.scatters ? size : 1);
    if (signature.kind != CallKind::Send && (isRoot || !pattern.onlyToRoot))
      call.output = resolveBuffer(call, "the receive buffer", output,
                                  pattern.gathers ? size : 1);
    requireInPlaceOrApart(call);
    if (!hasFaulted())
      submit(std::move(call));
  });
}

} // namespace

ncclResult_t ncclAllReduce(const void *input, void *output, size_t count,
                           ncclDataType_t type, ncclRedOp_t reduction,
                           ncclComm_t handle, cudaStream_t stream) {
  return communicate({CallKind::AllReduce, count, type, reduction}, input,
                     output, handle, stream);
}

ncclResult_t ncclReduce(const void *input, void *output, size_t count,
                        ncclDataType_t type, ncclRedOp_t reduction, int root,
                        ncclComm_t handle, cudaStream_t stream) {
  return communicate({CallKind::Reduce, count, type, reduction, root}, input,
                     output, handle, stream);
}

ncclResult_t ncclReduceScatter(const void *input, void *output, size_t count,
                               ncclDataType_t type, ncclRedOp_t reduction,
                               ncclComm_t handle, cudaStream_t stream) {
  return communicate({CallKind::ReduceScatter, count, type, reduction}, input,
                     output, handle, stream);
}

ncclResult_t ncclAllGather(const void *input, void *output, size_t count,
                           ncclDataType_t type, ncclComm_t handle,
                           cudaStream_t stream) {
  return communicate({CallKind::AllGather, count, type}, input, output, handle,
                     stream);
}

ncclResult_t ncclGather(const void *input, void *output, size_t count,
                        ncclDataType_t type, int root, ncclComm_t handle,
                        cudaStream_t stream) {
  return communicate({CallKind::Gather, count, type, ncclSum, root}, input,
                     output, handle, stream);
}

ncclResult_t ncclScatter(const void *input, void *output, size_t count,
                         ncclDataType_t type, int root, ncclComm_t handle,
                         cudaStream_t stream) {
  return communicate({CallKind::Scatter, count, type, ncclSum, root}, input,
                     output, handle, stream);
}

ncclResult_t ncclAlltoAll(const void *input, void *output, size_t count,
                          ncclDataType_t type, ncclComm_t handle,
                          cudaStream_t stream) {
  return communicate({CallKind::AlltoAll, count, type}, input, output, handle,
                     stream);
}

ncclResult_t ncclBroadcast(const void *input, void *output, size_t count,
                           ncclDataType_t type, int root, ncclComm_t handle,
                           cudaStream_t stream) {
  return communicate({CallKind::Broadcast, count, type, ncclSum, root}, input,
                     output, handle, stream);
}

ncclResult_t ncclSend(const void *input, size_t count, ncclDataType_t type,
                      int peer, ncclComm_t handle, cudaStream_t stream) {
  return communicate({CallKind::Send, count, type}, input, nullptr, handle,
                     stream, peer);
}

ncclResult_t ncclRecv(void *output, size_t count, ncclDataType_t type, int peer,
                      ncclComm_t handle, cudaStream_t stream) {
  return communicate({CallKind::Recv, count, type}, nullptr, output, handle,
                     stream, peer);
}
