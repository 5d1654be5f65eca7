#include "runtime/cuda/Libraries.h"

#include "runtime/Text.h"

#include <cstdlib>
#include <dlfcn.h>
#include <glob.h>

namespace hloc::runtime {
namespace {

constexpr int kLoadMode = RTLD_NOW | RTLD_LOCAL;

void *openFirstMatch(const std::string &pattern) {
  glob_t matches = {};
  void *library = nullptr;
  if (glob(pattern.c_str(), 0, nullptr, &matches) == 0)
    for (size_t i = 0; i < matches.gl_pathc && !library; ++i)
      library = dlopen(matches.gl_pathv[i], kLoadMode);
  globfree(&matches);
  return library;
}

/// Tries `pattern` under each absolute folder of a list like PATH.
void *openUnder(const char *folders, const std::string &pattern) {
  for (std::string_view rest = folders ? folders : ""; !rest.empty();) {
    std::string folder(takeUntil(rest, ':'));
    if (!folder.starts_with('/'))
      continue;
    if (void *library = openFirstMatch(folder.append("/").append(pattern)))
      return library;
  }
  return nullptr;
}

/// Looks in toolkits, then in the pip wheels of each Python that is in sight.
void *openFromInstallations(const char *soname) {
  std::string inToolkit = format("lib*/%s", soname);
  std::string inWheel = format(
      "lib/python3*/*-packages/nvidia/%s/lib/%s",
      std::string_view(soname).starts_with("libcudnn") ? "cudnn" : "cu13",
      soname);
  const std::pair<const char *, std::string> places[] = {
      {secure_getenv("CUDA_HOME"), inToolkit},
      {"/usr/local/cuda:" HLOC_CUDA_ROOT, inToolkit},
      {HLOC_CUDNN_INCLUDE, "../" + inToolkit},
      {secure_getenv("PATH"), "../" + inWheel},
      {secure_getenv("HOME"), ".local/" + inWheel}};
  for (const auto &[folders, pattern] : places)
    if (void *library = openUnder(folders, pattern))
      return library;
  return nullptr;
}

/// Fills a table from one library, and remembers the first thing it lacks.
class Loader {
public:
  static Loader openDriver() {
    const char *path = secure_getenv("HLOC_CUDA_DRIVER");
    Loader loader(path && *path ? path : "libcuda.so.1");
    loader.openByName();
    return loader;
  }

  static Loader openLibrary(const char *soname) {
    Loader loader(soname);
    const char *folders = secure_getenv("HLOC_CUDA_LIBRARY_PATH");
    if (folders && *folders) {
      for (std::string_view rest = folders; !rest.empty() && !loader.library;) {
        std::string folder(takeUntil(rest, ':'));
        loader.name = format("%s/%s", folder.c_str(), soname);
        loader.openByName();
      }
    } else if (!loader.openByName()) {
      loader.library = openFromInstallations(soname);
    }
    if (loader.library)
      loader.problem.clear();
    return loader;
  }

  void *find(const char *symbol) {
    void *address = library ? dlsym(library, symbol) : nullptr;
    if (!address && problem.empty())
      problem = format("%s is too old to have %s", name.c_str(), symbol);
    return address;
  }

  /// Empty if there is none.
  const std::string &getProblem() const { return problem; }

  Status check(const char *title, const char *wheel) const {
    if (problem.empty())
      return {};
    return fail(HLOC_ERROR_MISSING_LIBRARY,
                "the model needs %s of CUDA 13, which cannot be loaded (%s); "
                "install it with `pip install %s`, name its folder in "
                "HLOC_CUDA_LIBRARY_PATH, or compile with --libraries never "
                "where hloc has kernels of its own",
                title, problem.c_str(), wheel);
  }

private:
  explicit Loader(std::string name) : name(std::move(name)) {}

  bool openByName() {
    library = dlopen(name.c_str(), kLoadMode);
    if (!library)
      problem = dlerror();
    return library != nullptr;
  }

  std::string name;
  std::string problem;
  void *library = nullptr;
};

} // namespace

#define HLOC_QUOTE(name) #name
#define HLOC_FIND(name)                                                        \
  api.name =                                                                   \
      reinterpret_cast<decltype(api.name)>(loader.find(HLOC_QUOTE(name)));

Result<DriverApi> DriverApi::load() {
  Loader loader = Loader::openDriver();
  DriverApi api;
  HLOC_DRIVER_FUNCTIONS(HLOC_FIND)
  if (!loader.getProblem().empty())
    return fail(HLOC_ERROR_NO_DRIVER,
                "no NVIDIA driver was found (%s); install one, start the "
                "container with --gpus all, or simulate a GPU with hloc-gpusim",
                loader.getProblem().c_str());
  return api;
}

Result<GraphApi> GraphApi::load() {
  Loader loader = Loader::openDriver();
  GraphApi api;
  HLOC_GRAPH_FUNCTIONS(HLOC_FIND)
  if (!loader.getProblem().empty())
    return fail(HLOC_ERROR_UNSUPPORTED, "%s", loader.getProblem().c_str());
  return api;
}

#define HLOC_DEFINE_LOAD(Api, FUNCTIONS, soname, title, wheel)                 \
  Result<Api> Api::load() {                                                    \
    Loader loader = Loader::openLibrary(soname);                               \
    Api api;                                                                   \
    FUNCTIONS(HLOC_FIND)                                                       \
    HLOC_TRY(loader.check(title, wheel));                                      \
    return api;                                                                \
  }

HLOC_DEFINE_LOAD(BlasLtApi, HLOC_BLAS_LT_FUNCTIONS, "libcublasLt.so.13",
                 "cuBLASLt", "nvidia-cublas")
HLOC_DEFINE_LOAD(BlasApi, HLOC_BLAS_FUNCTIONS, "libcublas.so.13", "cuBLAS",
                 "nvidia-cublas")
HLOC_DEFINE_LOAD(SolverApi, HLOC_SOLVER_FUNCTIONS, "libcusolver.so.12",
                 "cuSOLVER", "nvidia-cusolver")
HLOC_DEFINE_LOAD(FftApi, HLOC_FFT_FUNCTIONS, "libcufft.so.12", "cuFFT",
                 "nvidia-cufft")
HLOC_DEFINE_LOAD(DnnApi, HLOC_DNN_FUNCTIONS, "libcudnn.so.9", "cuDNN",
                 "nvidia-cudnn-cu13")

} // namespace hloc::runtime
