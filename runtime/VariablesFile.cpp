// Saving and loading variables. A static link takes this only if it is used.

#include "runtime/Variables.h"

#include "runtime/MappedFile.h"
#include "runtime/Safetensors.h"

#include <algorithm>
#include <cerrno>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <unistd.h>

namespace hloc::runtime {

static Status checkWritten(bool isWritten) {
  if (isWritten)
    return {};
  return fail(HLOC_ERROR_UNWRITABLE_FILE, "%s", std::strerror(errno));
}

static Status writeAll(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    ssize_t count = write(file, bytes.data(), bytes.size());
    HLOC_TRY(checkWritten(count >= 0 || errno == EINTR));
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return {};
}

Status Variables::writeFile(int file) const {
  constexpr size_t kChunkSize = 1 << 20;
  HLOC_TRY(writeAll(file, Safetensors::writeHeader(infos)));
  std::string chunk;
  for (size_t i = 0; i < infos.size(); ++i) {
    HLOC_TRY(checkHasValue(i));
    for (size_t done = 0; done < infos[i].size; done += chunk.size()) {
      chunk.resize(std::min(kChunkSize, infos[i].size - done));
      Place from = {places[i].on, static_cast<char *>(getAddress(i)) + done};
      HLOC_TRY(devices.copy({nullptr, chunk.data()}, from, chunk.size()));
      HLOC_TRY(devices.waitForCopies());
      HLOC_TRY(writeAll(file, chunk));
    }
  }
  return checkWritten(fsync(file) == 0);
}

Status Variables::save(const char *path) const {
  std::string partial = format("%s.%d.tmp", path, gettid());
  int file =
      open(partial.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  Status status = checkWritten(file >= 0);
  if (status)
    status = catchHeapFull([&] { return writeFile(file); });
  if (file >= 0)
    close(file);
  if (status)
    status = checkWritten(std::rename(partial.c_str(), path) == 0);
  if (status)
    return {};
  unlink(partial.c_str());
  return fail(status.error().getCode(), "cannot save the variables to '%s': %s",
              path, status.error().getMessage());
}

static std::string spellType(int32_t type, std::span<const int64_t> dims) {
  std::string text = format("%s[", hloc_element_type_name(type));
  for (int64_t size : dims)
    text += format("%s%" PRId64, text.ends_with('[') ? "" : ",", size);
  return text + "]";
}

/// Empty if the file holds these variables and no others.
static std::string findMismatch(const Safetensors &file,
                                const std::vector<hloc_tensor_info> &infos) {
  if (!file.problem.empty())
    return file.problem;
  if (file.version > kVariablesFormatVersion)
    return format("it has version %" PRId64 ", and runtime " HLOC_VERSION_STRING
                  " reads up to %" PRId64,
                  file.version, kVariablesFormatVersion);
  for (const StoredTensor &stored : file.tensors) {
    auto info = std::ranges::find(infos, stored.name, &hloc_tensor_info::name);
    if (info == infos.end())
      return format("the model has no variable '%s'", stored.name.c_str());
    std::string given = spellType(stored.elementType, stored.shape);
    std::string wanted =
        spellType(info->element_type, {info->dims, info->rank});
    if (given != wanted)
      return format("'%s' is %s in the file, and %s in the model", info->name,
                    given.c_str(), wanted.c_str());
  }
  for (const hloc_tensor_info &info : infos)
    if (!std::ranges::count(file.tensors, info.name, &StoredTensor::name))
      return format("it lacks '%s'", info.name);
  return "";
}

Status Variables::load(const char *path) {
  std::unique_ptr<MappedFile> mapped = MappedFile::open(path);
  if (!mapped)
    return fail(HLOC_ERROR_UNREADABLE_FILE, "cannot read '%s': %s", path,
                std::strerror(errno));
  Safetensors file = Safetensors::parse(mapped->getBytes());
  if (std::string mismatch = findMismatch(file, infos); !mismatch.empty())
    return fail(HLOC_ERROR_INVALID_ARGUMENT,
                "cannot load the variables from '%s': %s", path,
                mismatch.c_str());
  for (const StoredTensor &stored : file.tensors)
    HLOC_TRY(
        set(stored.name.c_str(), stored.bytes.data(), stored.bytes.size()));
  // The file is about to be unmapped.
  return devices.waitForCopies();
}

} // namespace hloc::runtime
