// The part of the C API that concerns what a session holds between runs.

#include "runtime/api/CApi.h"

using namespace hloc::runtime;

size_t hloc_model_num_variables(const hloc_model *model) {
  return model ? model->model->getVariables().size() : 0;
}

const hloc_tensor_info *hloc_model_variable(const hloc_model *model,
                                            size_t index) {
  return index < hloc_model_num_variables(model)
             ? &model->model->getVariables()[index]
             : nullptr;
}

size_t hloc_session_memory_size(const hloc_session *session,
                                const char *device) {
  if (session && device && session->group)
    return session->group->getMemorySize(device);
  return session && device ? session->session->getMemorySize(device) : 0;
}

template <typename Work>
static hloc_status *withVariables(hloc_session *session, const char *text,
                                  const char *textName, Work work) {
  return toStatus([&]() -> Status {
    HLOC_TRY(require(session, "session"));
    HLOC_TRY(require(text, textName));
    if (session->group)
      return work(*GroupTurn(*session->group));
    return session->session->afterRuns(
        [&](SessionState &state) { return work(state.variables); });
  });
}

hloc_status *hloc_session_set_variable(hloc_session *session, const char *name,
                                       const void *from, size_t size) {
  return withVariables(session, name, "name", [&](auto &variables) {
    return from || size == 0 ? variables.set(name, from, size)
                             : require(from, "from");
  });
}

hloc_status *hloc_session_get_variable(hloc_session *session, const char *name,
                                       void *to, size_t size) {
  return withVariables(session, name, "name", [&](auto &variables) {
    return to || size == 0 ? variables.get(name, to, size) : require(to, "to");
  });
}

hloc_status *hloc_session_save_variables(hloc_session *session,
                                         const char *path) {
  return withVariables(session, path, "path",
                       [&](auto &variables) { return variables.save(path); });
}

hloc_status *hloc_session_variable_dims(hloc_session *session, const char *name,
                                        int64_t *outDims, size_t rank) {
  return withVariables(session, name, "name", [&](auto &variables) {
    return outDims || rank == 0 ? variables.getDims(name, {outDims, rank})
                                : require(outDims, "out_dims");
  });
}

hloc_status *hloc_session_resize_variable(hloc_session *session,
                                          const char *name, const int64_t *dims,
                                          size_t rank) {
  return withVariables(session, name, "name", [&](auto &variables) {
    // A rank of 0 needs an address too, to be checked.
    static constexpr int64_t kNone = 0;
    return dims || rank == 0
               ? variables.resize(name, {dims ? dims : &kNone, rank})
               : require(dims, "dims");
  });
}
