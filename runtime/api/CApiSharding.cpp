// The C API of sharding.h, and what a group of sessions needs of the runtime. A
// static link takes this only if it is used.

#include "hloc/sharding.h"
#include "runtime/api/CApi.h"
#include "support/Shard.h"

using namespace hloc::runtime;

static void forgetWrites(Session &session, const int64_t *uses) {
  std::ignore = session.afterRuns([&](SessionState &state) {
    if (state.stopper.isWriting)
      state.variables.noteWrites(uses, /*isWhole=*/false);
    return Status();
  });
}

static Status copy(Session &session, void *stream, void *to, const void *from,
                   size_t size, Direction direction) {
  return session.afterRuns([&](SessionState &) -> Status {
    Device &device = *session.getPrimary().device;
    HLOC_TRY(device.beginWork(stream, nullptr));
    return device.copy(to, from, size, direction);
  });
}

Result<hloc_session *>
hloc::runtime::createGroupSession(const std::shared_ptr<const Model> &model,
                                  const hloc_session_options &options) {
  static constexpr GroupServices kServices = {HLOC_VERSION_STRING,
                                              Session::create, forgetWrites,
                                              copy, borrowForkDelay};
  ForkDelay delay;
  Result<OpenGroup *> open = findGroupOpener();
  HLOC_TRY(open);
  auto group = (*open)(kServices, model, options);
  HLOC_TRY(group);
  hloc_session *first = (*group)->getLocal(0, nullptr);
  return new hloc_session{std::move(*group), first->session};
}

size_t hloc_model_num_devices(const hloc_model *model) {
  return model ? std::max<size_t>(model->model->getArtifact().num_devices, 1)
               : 0;
}

size_t hloc_tensor_shard(const hloc_tensor_info *tensor, size_t device,
                         int64_t *outStarts, int64_t *outDims) {
  if (!tensor)
    return 0;
  hloc::Shard shard({tensor->dims, tensor->rank},
                    hloc_element_type_size(tensor->element_type),
                    hloc::Cuts(tensor->cuts), int64_t(device));
  for (size_t dim = 0; dim < tensor->rank; ++dim) {
    if (outStarts)
      outStarts[dim] = shard.getStart(dim);
    if (outDims)
      outDims[dim] = shard.getDim(dim);
  }
  return shard.getSize();
}

hloc_session *hloc_session_local(hloc_session *session, size_t index,
                                 size_t *outDevice) {
  if (session && session->group)
    return session->group->getLocal(index, outDevice);
  if (outDevice)
    *outDevice = 0;
  return index == 0 ? session : nullptr;
}

void hloc_link_sharding_support(void) {}
