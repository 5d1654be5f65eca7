#include "runtime/cuda/Libraries.h"

#include "runtime/base/Text.h"

#include <cstdlib>
#include <dlfcn.h>
#include <glob.h>
#include <span>

namespace hloc::runtime {
namespace {

constexpr int kLoadMode = RTLD_NOW | RTLD_LOCAL;

struct VendorLibrary {
  const char *title;
  /// Each for CUDA 13, and for CUDA 12.
  const char *sonames[2], *wheels[2];
  const char *otherRemedy =
      "compile with --libraries never where hloc has kernels of its own";
};

constexpr VendorLibrary kBlasLt = {"cuBLASLt",
                                   {"libcublasLt.so.13", "libcublasLt.so.12"},
                                   {"nvidia-cublas", "nvidia-cublas-cu12"}};
constexpr VendorLibrary kBlas = {"cuBLAS",
                                 {"libcublas.so.13", "libcublas.so.12"},
                                 {"nvidia-cublas", "nvidia-cublas-cu12"}};
constexpr VendorLibrary kSolver = {"cuSOLVER",
                                   {"libcusolver.so.12", "libcusolver.so.11"},
                                   {"nvidia-cusolver", "nvidia-cusolver-cu12"}};
constexpr VendorLibrary kFft = {"cuFFT",
                                {"libcufft.so.12", "libcufft.so.11"},
                                {"nvidia-cufft", "nvidia-cufft-cu12"}};
constexpr VendorLibrary kDnn = {"cuDNN 9",
                                {"libcudnn.so.9", "libcudnn.so.9"},
                                {"nvidia-cudnn-cu13", "nvidia-cudnn-cu12"}};
constexpr VendorLibrary kNccl = {"NCCL",
                                 {"libnccl.so.2", "libnccl.so.2"},
                                 {"nvidia-nccl-cu13", "nvidia-nccl-cu12"},
                                 "run on one GPU with --device"};

/// Where the sonames and wheels begin that the driver can run.
int getNewestUsable(const LibrarySearch &search) {
  return search.driverVersion < 13000;
}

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

/// Looks in the caller's pip wheels, in toolkits, and then in the wheels of
/// each Python that is in sight.
void *openFromInstallations(const char *soname, const char *pythonPath) {
  std::string inToolkit = format("lib*/%s", soname);
  std::string inWheel = format("nvidia/*/lib/%s", soname);
  std::string inPython = "lib/python3*/*-packages/" + inWheel;
  const std::pair<const char *, std::string> places[] = {
      {pythonPath, inWheel},
      {secure_getenv("PYTHONPATH"), inWheel},
      {secure_getenv("CUDA_HOME"), inToolkit},
      {"/usr/local/cuda:" HLOC_CUDA_ROOT, inToolkit},
      {HLOC_CUDNN_INCLUDE, "../" + inToolkit},
      {secure_getenv("PATH"), "../" + inPython},
      {secure_getenv("HOME"), ".local/" + inPython}};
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

  static Loader openLibrary(const VendorLibrary &wanted,
                            const LibrarySearch &search) {
    Loader loader("");
    for (const char *soname :
         std::span(wanted.sonames).subspan(getNewestUsable(search)))
      if (!loader.library)
        loader.openBySoname(soname, search.pythonPath);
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

  Status check(const VendorLibrary &wanted, const LibrarySearch &search) const {
    if (problem.empty())
      return {};
    int newest = getNewestUsable(search);
    return fail(HLOC_ERROR_MISSING_LIBRARY,
                "the model needs %s for CUDA %s, which cannot be loaded (%s); "
                "install it with `pip install %s`, name its folder in "
                "HLOC_CUDA_LIBRARY_PATH, or %s",
                wanted.title, newest ? "12, as the driver is" : "13 or 12",
                problem.c_str(), wanted.wheels[newest], wanted.otherRemedy);
  }

private:
  explicit Loader(std::string name) : name(std::move(name)) {}

  bool openByName() {
    library = dlopen(name.c_str(), kLoadMode);
    if (!library && problem.empty())
      problem = dlerror();
    return library != nullptr;
  }

  void openBySoname(const char *soname, const char *pythonPath) {
    name = soname;
    const char *folders = secure_getenv("HLOC_CUDA_LIBRARY_PATH");
    if (folders && *folders) {
      for (std::string_view rest = folders; !rest.empty() && !library;) {
        name = std::string(takeUntil(rest, ':')) + "/" + soname;
        openByName();
      }
    } else if (!openByName()) {
      library = openFromInstallations(soname, pythonPath);
    }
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

Result<DriverApi> DriverApi::load(const LibrarySearch &) {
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

Result<GraphApi> GraphApi::load(const LibrarySearch &) {
  Loader loader = Loader::openDriver();
  GraphApi api;
  HLOC_GRAPH_FUNCTIONS(HLOC_FIND)
  if (!loader.getProblem().empty())
    return fail(HLOC_ERROR_UNSUPPORTED, "%s", loader.getProblem().c_str());
  return api;
}

#define HLOC_DEFINE_LOAD(Api, FUNCTIONS, library)                              \
  Result<Api> Api::load(const LibrarySearch &search) {                         \
    Loader loader = Loader::openLibrary(library, search);                      \
    Api api;                                                                   \
    FUNCTIONS(HLOC_FIND)                                                       \
    HLOC_TRY(loader.check(library, search));                                   \
    return api;                                                                \
  }

HLOC_DEFINE_LOAD(BlasLtApi, HLOC_BLAS_LT_FUNCTIONS, kBlasLt)
HLOC_DEFINE_LOAD(BlasApi, HLOC_BLAS_FUNCTIONS, kBlas)
HLOC_DEFINE_LOAD(SolverApi, HLOC_SOLVER_FUNCTIONS, kSolver)
HLOC_DEFINE_LOAD(SolverModeApi, HLOC_SOLVER_MODE_FUNCTIONS, kSolver)
HLOC_DEFINE_LOAD(SolverBatchApi, HLOC_SOLVER_BATCH_FUNCTIONS, kSolver)
HLOC_DEFINE_LOAD(FftApi, HLOC_FFT_FUNCTIONS, kFft)
HLOC_DEFINE_LOAD(DnnApi, HLOC_DNN_FUNCTIONS, kDnn)
HLOC_DEFINE_LOAD(NcclApi, HLOC_NCCL_FUNCTIONS, kNccl)

} // namespace hloc::runtime
