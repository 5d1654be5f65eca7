// A group's variables. Their file has whole tensors, so it loads onto any mesh,
// yet each device reads only its own shards of it, and saving holds few at a
// time.

#include "runtime/sharding/Group.h"

#include "runtime/execution/VariableMatching.h"
#include "runtime/formats/Checkpoint.h"
#include "support/OutputFile.h"

#include <cerrno>

namespace hloc::runtime {

template <typename T>
static Status takeFailure(Result<T> &result) {
  return result ? Status() : std::unexpected(std::move(result.error()));
}

Result<const hloc_tensor_info *>
Group::findVariable(const char *name, std::optional<size_t> size) const {
  const std::vector<hloc_tensor_info> &all = model->whole->getVariables();
  auto found =
      std::ranges::find(all, std::string_view(name), &hloc_tensor_info::name);
  if (found == all.end())
    return fail(HLOC_ERROR_INVALID_ARGUMENT, "the model has no variable '%s'",
                name);
  if (size.value_or(found->size) != found->size)
    return fail(HLOC_ERROR_INVALID_ARGUMENT,
                "variable '%s' has %zu bytes, not %zu", name, found->size,
                *size);
  return &*found;
}

Status Group::getDims(const char *name, std::span<int64_t> dims) const {
  auto variable = findVariable(name);
  HLOC_TRY(variable);
  if (dims.size() != (*variable)->rank)
    return fail(HLOC_ERROR_INVALID_ARGUMENT, "variable '%s' has rank %zu", name,
                (*variable)->rank);
  std::copy_n((*variable)->dims, dims.size(), dims.data());
  return {};
}

Status Group::resize(const char *name, std::span<const int64_t> dims) {
  auto variable = findVariable(name);
  HLOC_TRY(variable);
  return checkShape("variable", **variable,
                    {.rank = dims.size(), .dims = dims.data()});
}

Status Group::setShards(const hloc_tensor_info &variable, const void *whole) {
  std::vector<std::byte> own;
  for (Local &local : locals) {
    Shard shard = getShard(variable, local.member->number);
    std::optional<size_t> offset = shard.findOffset();
    if (!offset) {
      own.assign(shard.getSize(), {});
      shard.take(own.data(), whole);
    }
    HLOC_TRY(adopt(hloc_session_set_variable(
        &local.handle, variable.name,
        offset ? static_cast<const std::byte *>(whole) + *offset : own.data(),
        shard.getSize())));
  }
  return {};
}

Status Group::set(const char *name, const void *from, size_t size) {
  auto variable = findVariable(name, size);
  HLOC_TRY(variable);
  return setShards(**variable, from);
}

Status Group::assign(const std::vector<StoredTensor> &tensors,
                     const hloc_checkpoint_options &options) {
  const std::vector<hloc_tensor_info> &all = model->whole->getVariables();
  auto indices = matchVariables(all, tensors, options);
  return together(Call::Assign, 0, takeFailure(indices), [&]() -> Status {
    for (size_t i = 0; i < tensors.size(); ++i)
      if ((*indices)[i] >= 0)
        HLOC_TRY(setShards(all[(*indices)[i]], tensors[i].bytes.data()));
    return {};
  });
}

Status
Group::collect(const hloc_tensor_info &tensor,
               const std::function<Result<const void *>(Local &)> &read,
               const std::function<void(const Shard &, const void *)> &visit) {
  Cuts cuts(tensor.cuts);
  for (int64_t number = 0; number < cuts.countShards(); ++number) {
    int64_t holder = cuts.getFirstHolder(number);
    Shard shard = getShard(tensor, holder);
    Result<const void *> bytes = nullptr;
    if (!ranks || holder == ranks->getRank()) {
      bytes = read(locals[ranks ? 0 : holder]);
      HLOC_TRY(bytes);
      Message send = {0, const_cast<void *>(*bytes), shard.getSize()};
      if (!isRoot())
        HLOC_TRY(ranks->exchange({&send, 1}, {}, 0));
    } else if (isRoot()) {
      passing.resize(std::max(passing.size(), shard.getSize()));
      Message receive = {holder, passing.data(), shard.getSize()};
      HLOC_TRY(ranks->exchange({}, {&receive, 1}, 0));
      bytes = passing.data();
    }
    if (isRoot())
      visit(shard, *bytes);
  }
  return {};
}

Status Group::collectVariable(
    const hloc_tensor_info &variable,
    const std::function<void(const Shard &, const void *)> &visit) {
  std::vector<std::byte> own(getShard(variable, 0).getSize());
  auto read = [&](Local &local) -> Result<const void *> {
    HLOC_TRY(adopt(hloc_session_get_variable(&local.handle, variable.name,
                                             own.data(), own.size())));
    return own.data();
  };
  return collect(variable, read, visit);
}

Status Group::get(const char *name, void *to, size_t size) {
  auto variable = findVariable(name, size);
  int64_t number =
      variable ? *variable - model->whole->getVariables().data() : -1;
  return together(Call::Get, number, takeFailure(variable), [&] {
    return collectVariable(
        **variable,
        [&](const Shard &shard, const void *bytes) { shard.put(to, bytes); });
  });
}

Status Group::writeVariables(const char *path) {
  const std::vector<hloc_tensor_info> &all = model->whole->getVariables();
  std::optional<OutputFile> file;
  if (isRoot())
    file.emplace(path).write(
        Safetensors::writeHeader(all, /*areVariables=*/true));
  // Shards come in the order of the first dimension, so those of its earlier
  // parts are whole, and can go.
  for (const hloc_tensor_info &variable : all) {
    std::string rows;
    size_t written = 0;
    HLOC_TRY(
        collectVariable(variable, [&](const Shard &shard, const void *bytes) {
          size_t rowBytes =
              variable.size /
              std::max<int64_t>(variable.rank ? variable.dims[0] : 1, 1);
          if (variable.rank != 0 && shard.getStart(0) * rowBytes > written) {
            file->write(rows);
            written += rows.size();
            rows.clear();
          }
          shard.forEachRun([&](size_t inShard, size_t inWhole, size_t size) {
            rows.resize(std::max(rows.size(), inWhole - written + size));
            std::memcpy(&rows[inWhole - written],
                        static_cast<const char *>(bytes) + inShard, size);
          });
        }));
    if (file)
      file->write(rows);
  }
  Status committed;
  if (file && !file->commit())
    committed = fail(HLOC_ERROR_UNWRITABLE_FILE, "%s", std::strerror(errno));
  return agree(Call::Save, 0, std::move(committed));
}

Status Group::save(const char *path) {
  const char *problem =
      model->whole->getVariables().empty()
          ? "the model has none; its weights are constants or inputs"
          : Checkpoint::findSaveProblem(path);
  Status ready =
      problem ? fail(HLOC_ERROR_INVALID_ARGUMENT, "%s", problem) : Status();
  Status status = together(Call::Save, 0, std::move(ready),
                           [&] { return writeVariables(path); });
  if (status)
    return {};
  return fail(status.error().getCode(), "cannot save the variables to '%s': %s",
              path, status.error().getMessage());
}

} // namespace hloc::runtime
