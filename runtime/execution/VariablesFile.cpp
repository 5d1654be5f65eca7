// Saving and loading variables. A static link takes this only if it is used.

#include "runtime/execution/Variables.h"

#include "runtime/execution/VariableMatching.h"
#include "runtime/formats/Checkpoint.h"
#include "support/OutputFile.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace hloc::runtime {

Status Variables::writeFile(const char *path) const {
  constexpr size_t kChunkSize = 1 << 20;
  if (infos.empty())
    return fail(HLOC_ERROR_INVALID_ARGUMENT,
                "the model has none; its weights are constants or inputs");
  if (const char *problem = Checkpoint::findSaveProblem(path))
    return fail(HLOC_ERROR_INVALID_ARGUMENT, "%s", problem);
  for (size_t i = 0; i < infos.size(); ++i)
    HLOC_TRY(checkHasValue(i));
  OutputFile file(path);
  file.write(Safetensors::writeHeader(infos, /*areVariables=*/true));
  std::string chunk;
  for (size_t i = 0; i < infos.size(); ++i) {
    for (size_t done = 0; done < infos[i].size && file.isGood();
         done += chunk.size()) {
      chunk.resize(std::min(kChunkSize, infos[i].size - done));
      Place from = {places[i].on, static_cast<char *>(getAddress(i)) + done};
      HLOC_TRY(devices.copy({nullptr, chunk.data()}, from, chunk.size()));
      HLOC_TRY(devices.waitForCopies());
      file.write(chunk);
    }
  }
  if (!file.commit())
    return fail(HLOC_ERROR_UNWRITABLE_FILE, "%s", std::strerror(errno));
  return {};
}

Status Variables::save(const char *path) const {
  Status status = writeFile(path);
  if (status)
    return {};
  return fail(status.error().getCode(), "cannot save the variables to '%s': %s",
              path, status.error().getMessage());
}

Status Variables::assign(const std::vector<StoredTensor> &tensors,
                         const hloc_checkpoint_options &options) {
  auto indices = matchVariables(model.getVariables(), tensors, options);
  HLOC_TRY(indices);
  for (const StoredTensor &stored : tensors)
    if (int64_t index = (*indices)[&stored - tensors.data()]; index >= 0) {
      setShape(index, stored.shape.data());
      hasValue[index] = true;
      auto bytes = std::span(stored.bytes);
      HLOC_TRY(
          devices.copy(places[index], {nullptr, bytes.data()}, bytes.size()));
    }
  // The caller may then unmap them.
  return devices.waitForCopies();
}

} // namespace hloc::runtime
