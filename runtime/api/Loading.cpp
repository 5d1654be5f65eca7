// Loading a .so, which may hold code for any device. A static link takes this
// file, and with it runtime/cuda, only if the program loads one or has linked
// in a model for a GPU.

#include "hloc/handlers.h"
#include "hloc/sharding.h"
#include "runtime/api/CApi.h"
#include "runtime/device/Device.h"
#include "runtime/formats/ElfFile.h"
#include "runtime/formats/MappedFile.h"

#include <cerrno>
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
  if (std::string problem = findSealProblem(bytes); !problem.empty())
    return fail(HLOC_ERROR_BAD_ARTIFACT, "'%s' %s", path, problem.c_str());
  if (!elf && bytes.starts_with(kElfMagic))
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

Result<std::shared_ptr<const Model>> Model::load(const char *path) {
  std::unique_ptr<MappedFile> file = MappedFile::open(path);
  if (!file)
    return fail(HLOC_ERROR_UNREADABLE_FILE, "cannot read '%s': %s", path,
                std::strerror(errno));
  HLOC_TRY(checkLoadable(path, file->getBytes()));

  ForkDelay delay;
  auto model = std::make_shared<Model>();
  model->library.reset(dlopen(getLoaderName(path, file->getInode()).c_str(),
                              RTLD_NOW | RTLD_LOCAL));
  void *symbol = model->library
                     ? dlsym(model->library.get(), HLOC_ARTIFACT_SYMBOL)
                     : nullptr;
  if (!symbol)
    return fail(HLOC_ERROR_BAD_ARTIFACT, "cannot load '%s': %s", path,
                dlerror());
  auto *getArtifact = reinterpret_cast<const hloc_artifact *(*)()>(symbol);
  HLOC_TRY(model->adopt(getArtifact()));
  return model;
}

} // namespace hloc::runtime

using namespace hloc::runtime;

hloc_status *hloc_model_load(const char *path, const hloc_load_options *options,
                             hloc_model **outModel) {
  return createHandle(outModel, [&]() -> Result<hloc_model *> {
    HLOC_TRY(require(path, "path"));
    HLOC_TRY(readOptions(options, "hloc_load_options"));
    hloc_link_handler_support();
    hloc_link_sharding_support();
    auto model = Model::load(path);
    HLOC_TRY(model);
    return new hloc_model{std::move(*model)};
  });
}

void hloc_link_gpu_support(void) {
  // Unlike that of Binding.cpp, this reference makes the linker look for it.
  [[maybe_unused]] auto *volatile opener = openGpu;
}
