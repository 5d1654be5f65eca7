// The C API of checkpoints.h. A static link takes this only if it is used.

#include "hloc/checkpoints.h"
#include "runtime/api/CApi.h"
#include "runtime/formats/Checkpoint.h"
#include "runtime/formats/Names.h"
#include "support/OutputFile.h"

#include <cerrno>

using namespace hloc::runtime;

static NameMatcher matchStored(const std::vector<StoredTensor> &tensors) {
  std::vector<const char *> names(tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i)
    names[i] = tensors[i].name.c_str();
  return {std::move(names), "", {.ignoresExtra = true}};
}

struct hloc_checkpoint {
  Checkpoint stored;
  NameMatcher names = matchStored(stored.tensors);
  std::vector<hloc_named_tensor> tensors{stored.tensors.size()};
};

static Status checkOpened(const Checkpoint &checkpoint, const char *path) {
  if (checkpoint.problem.empty())
    return {};
  return fail(checkpoint.isUnreadable ? HLOC_ERROR_UNREADABLE_FILE
                                      : HLOC_ERROR_INVALID_ARGUMENT,
              "cannot read '%s': %s", path, checkpoint.problem.c_str());
}

static Result<std::vector<StoredTensor>>
readTensors(const hloc_named_tensor *given, size_t count) {
  if (count != 0)
    HLOC_TRY(require(given, "tensors"));
  std::vector<StoredTensor> tensors;
  for (size_t i = 0; i < count; ++i) {
    auto tensor = readOptions(
        reinterpret_cast<const hloc_named_tensor *>(
            reinterpret_cast<const char *>(given) + i * given->struct_size),
        "hloc_named_tensor");
    HLOC_TRY(tensor);
    HLOC_TRY(require(tensor->name, "name"));
    int64_t size = hloc_element_type_size(tensor->element_type);
    bool isGood = size != 0 && (tensor->dims || tensor->rank == 0);
    for (size_t axis = 0; isGood && axis < tensor->rank; ++axis)
      isGood = tensor->dims[axis] >= 0 &&
               !__builtin_mul_overflow(size, tensor->dims[axis], &size);
    if (!isGood || size_t(size) != tensor->size || (size && !tensor->data))
      return fail(HLOC_ERROR_INVALID_ARGUMENT,
                  "tensor '%s' needs an element type, and data of the size "
                  "that its dims give",
                  tensor->name);
    tensors.push_back(
        {tensor->name,
         tensor->element_type,
         {tensor->dims, tensor->dims + tensor->rank},
         {static_cast<const char *>(tensor->data), tensor->size}});
  }
  return tensors;
}

hloc_status *hloc_checkpoint_open(const char *path,
                                  hloc_checkpoint **outCheckpoint) {
  return createHandle(outCheckpoint, [&]() -> Result<hloc_checkpoint *> {
    HLOC_TRY(require(path, "path"));
    std::unique_ptr<hloc_checkpoint> opened(
        new hloc_checkpoint{Checkpoint(path)});
    HLOC_TRY(checkOpened(opened->stored, path));
    hloc_named_tensor *next = opened->tensors.data();
    for (const StoredTensor &tensor : opened->stored.tensors)
      *next++ = {sizeof(hloc_named_tensor), tensor.elementType,
                 tensor.name.c_str(),       tensor.shape.size(),
                 tensor.shape.data(),       tensor.bytes.data(),
                 tensor.bytes.size()};
    return opened.release();
  });
}

void hloc_checkpoint_destroy(hloc_checkpoint *checkpoint) { delete checkpoint; }

const hloc_named_tensor *
hloc_checkpoint_tensor(const hloc_checkpoint *checkpoint, size_t index) {
  return checkpoint && index < checkpoint->tensors.size()
             ? &checkpoint->tensors[index]
             : nullptr;
}

hloc_status *hloc_checkpoint_find(const hloc_checkpoint *checkpoint,
                                  const char *name,
                                  const hloc_named_tensor **outTensor) {
  return createHandle(outTensor, [&]() -> Result<const hloc_named_tensor *> {
    HLOC_TRY(require(checkpoint, "checkpoint"));
    HLOC_TRY(require(name, "name"));
    NameMatch match = checkpoint->names.find(name);
    if (match.index >= 0)
      return &checkpoint->tensors[match.index];
    if (match.problem.empty())
      match.problem = format("the checkpoint has no tensor '%s'", name);
    return fail(HLOC_ERROR_INVALID_ARGUMENT, "%s", match.problem.c_str());
  });
}

hloc_status *hloc_checkpoint_write(const char *path,
                                   const hloc_named_tensor *tensors,
                                   size_t numTensors) {
  return toStatus([&]() -> Status {
    HLOC_TRY(require(path, "path"));
    auto refuse = [&](hloc_status_code code, const char *problem) {
      return fail(code, "cannot write the tensors to '%s': %s", path, problem);
    };
    if (const char *problem = Checkpoint::findSaveProblem(path))
      return refuse(HLOC_ERROR_INVALID_ARGUMENT, problem);
    auto stored = readTensors(tensors, numTensors);
    HLOC_TRY(stored);
    NameMatcher names = matchStored(*stored);
    std::vector<hloc_tensor_info> infos(numTensors);
    hloc_tensor_info *next = infos.data();
    for (const StoredTensor &tensor : *stored) {
      const char *name = tensor.name.c_str();
      if (tensor.name == "__metadata__" || names.find(name).index < 0)
        return refuse(HLOC_ERROR_INVALID_ARGUMENT,
                      format("the name '%s' is taken", name).c_str());
      *next++ = {.element_type = tensor.elementType,
                 .name = name,
                 .rank = tensor.shape.size(),
                 .dims = tensor.shape.data(),
                 .size = tensor.bytes.size()};
    }
    hloc::OutputFile file(path);
    file.write(Safetensors::writeHeader(infos, /*areVariables=*/false));
    for (const StoredTensor &tensor : *stored)
      file.write(tensor.bytes);
    if (!file.commit())
      return refuse(HLOC_ERROR_UNWRITABLE_FILE, std::strerror(errno));
    return {};
  });
}

static Status assign(hloc_session *session,
                     const std::vector<StoredTensor> &tensors,
                     const hloc_checkpoint_options *given) {
  HLOC_TRY(require(session, "session"));
  auto options = readOptions(given, "hloc_checkpoint_options");
  HLOC_TRY(options);
  if (session->group)
    return GroupTurn(*session->group)->assign(tensors, *options);
  return session->session->afterRuns([&](SessionState &state) {
    return state.variables.assign(tensors, *options);
  });
}

hloc_status *
hloc_session_set_variables(hloc_session *session,
                           const hloc_named_tensor *tensors, size_t numTensors,
                           const hloc_checkpoint_options *options) {
  return toStatus([&]() -> Status {
    auto stored = readTensors(tensors, numTensors);
    HLOC_TRY(stored);
    return assign(session, *stored, options);
  });
}

hloc_status *
hloc_session_load_checkpoint(hloc_session *session, const char *path,
                             const hloc_checkpoint_options *options) {
  return toStatus([&]() -> Status {
    HLOC_TRY(require(path, "path"));
    Checkpoint checkpoint(path);
    Status opened = checkOpened(checkpoint, path);
    if (!opened && session && session->group)
      GroupTurn(*session->group)->giveUp(opened.error());
    HLOC_TRY(opened);
    Status status = assign(session, checkpoint.tensors, options);
    if (status)
      return {};
    return fail(status.error().getCode(),
                "cannot load the variables from '%s': %s", path,
                status.error().getMessage());
  });
}

hloc_status *hloc_session_load_variables(hloc_session *session,
                                         const char *path) {
  return hloc_session_load_checkpoint(session, path, nullptr);
}
