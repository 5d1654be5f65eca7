#include "runtime/Model.h"

#include "runtime/ElfFile.h"
#include "runtime/MappedFile.h"

#include <cerrno>
#include <cinttypes>
#include <cstring>
#include <dlfcn.h>

namespace hloc::runtime {

/// dlopen trusts a file: a truncated one kills the process with SIGBUS, and a
/// foreign one runs its constructors.
static Status checkLoadable(const char *path, std::string_view bytes) {
  if (bytes.starts_with(kLfsMagic))
    return fail(HLOC_ERROR_BAD_ARTIFACT,
                "'%s' is a Git LFS pointer; fetch the file with `git lfs pull`",
                path);
  std::optional<ElfFile> elf = ElfFile::parse(bytes);
  if (bytes.starts_with(kArchiveMagic) || (elf && !elf->isSharedLibrary()))
    return fail(HLOC_ERROR_BAD_ARTIFACT,
                "'%s' is not a shared library, so it cannot be loaded; compile "
                "the model with -o NAME.so, or link this file into a program "
                "and pass NAME_artifact() to hloc_model_from_artifact",
                path);
  if ((!elf && bytes.starts_with(kElfMagic)) || hasBrokenSeal(bytes))
    return fail(HLOC_ERROR_BAD_ARTIFACT,
                "'%s' is truncated or corrupt; copy or compile it again", path);
  if (!elf || !elf->findSection(HLOC_INFO_SECTION))
    return fail(HLOC_ERROR_BAD_ARTIFACT,
                "'%s' is not an hloc artifact; make one with `hloc compile "
                "MODEL -o NAME.so`",
                path);
  if (!elf->isForThisMachine())
    return fail(HLOC_ERROR_UNSUPPORTED_CPU,
                "'%s' was compiled for another processor architecture; compile "
                "it again for this one",
                path);
  return {};
}

/// dlopen answers a name that it knows with the library it already has, though
/// the file may have been replaced since. Such a path is respelled, with the
/// bits of the file's inode as a run of "./" and "/".
static std::string getLoaderName(const char *path, uint64_t inode) {
  std::string name = format("%s%s", std::strchr(path, '/') ? "" : "./", path);
  void *known = dlopen(name.c_str(), RTLD_NOW | RTLD_NOLOAD);
  if (!known)
    return name;
  dlclose(known);
  size_t folderEnd = name.rfind('/') + 1;
  for (; inode != 0; inode >>= 1)
    name.insert(folderEnd, inode & 1 ? "./" : "/");
  return name;
}

static Result<std::vector<hloc_tensor_info>>
describe(const hloc_abi_tensor *tensors, int64_t count) {
  std::vector<hloc_tensor_info> infos;
  for (const hloc_abi_tensor &tensor : std::span(tensors, count)) {
    size_t size = hloc_element_type_size(tensor.element_type);
    if (size == 0)
      return fail(HLOC_ERROR_RUNTIME_TOO_OLD,
                  "'%s' has element type %" PRId64
                  ", which runtime " HLOC_VERSION_STRING
                  " does not know; upgrade the runtime",
                  tensor.name, tensor.element_type);
    for (int64_t dim : std::span(tensor.dims, tensor.rank))
      if (dim < 0 || __builtin_mul_overflow(size, dim, &size))
        return fail(HLOC_ERROR_BAD_ARTIFACT, "'%s' has an impossible shape",
                    tensor.name);
    infos.push_back({.struct_size = sizeof(hloc_tensor_info),
                     .element_type = static_cast<int32_t>(tensor.element_type),
                     .name = tensor.name,
                     .position = tensor.position,
                     .rank = static_cast<size_t>(tensor.rank),
                     .dims = tensor.dims,
                     .size = size,
                     .donated_input = tensor.donated_input});
  }
  return infos;
}

Status Model::adopt(const hloc_artifact *descriptor) {
  if (!descriptor || descriptor->magic != HLOC_ABI_MAGIC ||
      descriptor->abi_version < 1)
    return fail(HLOC_ERROR_BAD_ARTIFACT,
                "this is not the descriptor of an hloc artifact; pass what "
                "NAME_artifact() returns");
  if (descriptor->abi_version > HLOC_ABI_VERSION)
    return fail(HLOC_ERROR_RUNTIME_TOO_OLD,
                "the artifact, from hloc %s, has ABI version %" PRId64
                ", but runtime " HLOC_VERSION_STRING " reads up to version %d; "
                "upgrade the runtime or compile the model again",
                descriptor->compiler_version, descriptor->abi_version,
                HLOC_ABI_VERSION);
  artifact = descriptor;
  for (const hloc_abi_entry &entry :
       std::span(artifact->entries, artifact->num_entries)) {
    auto inputs = describe(entry.inputs, entry.num_inputs);
    HLOC_TRY(inputs);
    auto outputs = describe(entry.outputs, entry.num_outputs);
    HLOC_TRY(outputs);
    for (hloc_tensor_info &input : *inputs)
      input.donated_input = -1;
    signatures.push_back(
        {std::move(*inputs), std::move(*outputs), entry.variable_uses});
  }
  auto described = describe(artifact->variables, artifact->num_variables);
  HLOC_TRY(described);
  variables = std::move(*described);
  return {};
}

Result<std::shared_ptr<const Model>> Model::load(const char *path) {
  std::unique_ptr<MappedFile> file = MappedFile::open(path);
  if (!file)
    return fail(HLOC_ERROR_UNREADABLE_FILE, "cannot read '%s': %s", path,
                std::strerror(errno));
  HLOC_TRY(checkLoadable(path, file->getBytes()));

  auto model = std::make_shared<Model>();
  model->library.reset(dlopen(getLoaderName(path, file->getInode()).c_str(),
                              RTLD_NOW | RTLD_LOCAL));
  void *symbol = model->library
                     ? dlsym(model->library.get(), HLOC_ARTIFACT_SYMBOL)
                     : nullptr;
  if (!symbol)
    return fail(HLOC_ERROR_BAD_ARTIFACT, "cannot load '%s': %s", path,
                dlerror());
  HLOC_TRY(model->adopt(reinterpret_cast<hloc_artifact *(*)()>(symbol)()));
  return model;
}

Result<std::shared_ptr<const Model>>
Model::wrap(const hloc_artifact *artifact) {
  auto model = std::make_shared<Model>();
  HLOC_TRY(model->adopt(artifact));
  return model;
}

void Model::Unload::operator()(void *library) const { dlclose(library); }

} // namespace hloc::runtime
