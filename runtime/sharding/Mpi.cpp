#include "runtime/sharding/Mpi.h"
#include "runtime/sharding/StartMpi.h"

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <mutex>
#include <unistd.h>

namespace hloc::runtime {

constexpr const char *kOpenMpi = "libmpi.so.40";
/// Debian's name, and everybody else's.
constexpr const char *kMpich[] = {"libmpich.so.12", "libmpi.so.12"};
constexpr int kThreadSerialized = 2;

static Mpi mpi;
static pid_t starter = 0;
static std::atomic<bool> hasFailed = false;

/// The application's if it has one, and else that of the launcher.
static void *openLibrary() {
  // Open MPI's plugins need its symbols.
  constexpr int kMode = RTLD_NOW | RTLD_GLOBAL;
  if (const char *path = secure_getenv("HLOC_MPI_LIBRARY"); path && *path)
    return dlopen(path, kMode);
  if (dlsym(RTLD_DEFAULT, "MPI_Init_thread"))
    return dlopen(nullptr, kMode);
  for (const char *name : {kOpenMpi, kMpich[0], kMpich[1]})
    if (void *library = dlopen(name, kMode | RTLD_NOLOAD))
      return library;
  bool isOpenMpi = secure_getenv("OMPI_COMM_WORLD_SIZE");
  void *library = isOpenMpi || !secure_getenv("PMI_SIZE")
                      ? dlopen(kOpenMpi, kMode)
                      : nullptr;
  for (const char *name : kMpich)
    if (!library && !isOpenMpi)
      library = dlopen(name, kMode);
  return library;
}

static Status load() {
  void *library = openLibrary();
  bool isWhole = library != nullptr;
  auto find = [&]<typename Pointer>(Pointer &pointer, const char *name) {
    pointer =
        isWhole ? reinterpret_cast<Pointer>(dlsym(library, name)) : Pointer();
    isWhole = pointer != Pointer();
  };
  mpi.hasAddresses = library && dlsym(library, "ompi_mpi_comm_world");
  if (mpi.hasAddresses) {
    // A program that is not position-independent has its own copies of these.
    void *own = std::exchange(library, RTLD_DEFAULT);
    find(mpi.world, "ompi_mpi_comm_world");
    find(mpi.noCommunicator, "ompi_mpi_comm_null");
    find(mpi.byte, "ompi_mpi_byte");
    find(mpi.errorsReturn, "ompi_mpi_errors_return");
    mpi.anySource = -1;
    library = own;
  } else {
    mpi.world = 0x44000000;
    mpi.noCommunicator = 0x04000000;
    mpi.byte = 0x4c00010d;
    mpi.errorsReturn = 0x54000001;
    mpi.anySource = -2;
  }
  find(mpi.initialized, "MPI_Initialized");
  find(mpi.finalized, "MPI_Finalized");
  find(mpi.initThread, "MPI_Init_thread");
  find(mpi.finalize, "MPI_Finalize");
  find(mpi.errorString, "MPI_Error_string");
  find(mpi.commRank, "MPI_Comm_rank");
  find(mpi.commSize, "MPI_Comm_size");
  find(mpi.commIdup, "MPI_Comm_idup");
  find(mpi.commFree, "MPI_Comm_free");
  find(mpi.commSetErrhandler, "MPI_Comm_set_errhandler");
  find(mpi.isend, "MPI_Isend");
  find(mpi.irecv, "MPI_Irecv");
  find(mpi.test, "MPI_Test");
  find(mpi.cancel, "MPI_Cancel");
  find(mpi.requestFree, "MPI_Request_free");
  if (!isWhole)
    return fail(
        HLOC_ERROR_MISSING_LIBRARY,
        "a distributed run needs Open MPI or MPICH, which cannot be loaded "
        "(%s); install the one whose mpirun starts it, or name its library "
        "in HLOC_MPI_LIBRARY",
        dlerror());
  return {};
}

/// Finalizing waits for all ranks.
static void finalizeAtExit(int status, void *) {
  int isOver = 0;
  if (status == 0 && !hasFailed && getpid() == starter &&
      mpi.finalized(&isOver) == 0 && !isOver)
    mpi.finalize();
}

Result<const Mpi *> Mpi::open() {
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  if (!mpi.requestFree)
    HLOC_TRY(load());
  int hasBegun = 0, isOver = 0, level = 0;
  mpi.initialized(&hasBegun);
  mpi.finalized(&isOver);
  if (isOver)
    return fail(HLOC_ERROR_INVALID_ARGUMENT, "MPI has been finalized already");
  if (hasBegun)
    return &mpi;
  if (mpi.initThread(nullptr, nullptr, kThreadSerialized, &level) != 0)
    return fail(HLOC_ERROR_DEVICE_FAILURE, "MPI cannot start");
  starter = getpid();
  on_exit(finalizeAtExit, nullptr);
  return &mpi;
}

std::string startMpi(int &rank) {
  if (auto opened = Mpi::open(); !opened)
    return opened.error().getMessage();
  mpi.commRank(mpi.world, &rank);
  return "";
}

void Mpi::noteFailure() { hasFailed = true; }

Mpi::Handle Mpi::readCommunicator(const void *address) const {
  Handle handle = 0;
  std::memcpy(&handle, address, hasAddresses ? sizeof(void *) : sizeof(int));
  return handle;
}

} // namespace hloc::runtime
