// Open MPI or MPICH, loaded on first need.
//
// Their handles differ, so neither header can type both: Open MPI's are
// addresses, and MPICH's are ints with values that its ABI fixes. Either goes
// in a register, and a handle that is written back goes into zeroed room for an
// address.

#ifndef HLOC_RUNTIME_SHARDING_MPI_H
#define HLOC_RUNTIME_SHARDING_MPI_H

#include "runtime/base/Error.h"

#include <cstdint>

namespace hloc::runtime {

struct Mpi {
  using Handle = intptr_t;
  /// Larger than either's MPI_Status.
  struct Report {
    int64_t room[8];
  };

  /// Also initializes it, unless the application has. It is then finalized when
  /// the process exits with status 0. With any other, or after a failure, the
  /// launcher is left to end the other ranks.
  static Result<const Mpi *> open();
  static void noteFailure();

  /// What an MPI_Comm at that address is.
  Handle readCommunicator(const void *address) const;

  bool hasAddresses;
  Handle world, noCommunicator, byte, errorsReturn;
  int anySource;

  int (*initialized)(int *);
  int (*finalized)(int *);
  int (*initThread)(int *, char ***, int, int *);
  int (*finalize)();
  int (*errorString)(int, char *, int *);
  int (*commRank)(Handle, int *);
  int (*commSize)(Handle, int *);
  int (*commIdup)(Handle, Handle *, Handle *);
  int (*commFree)(Handle *);
  int (*commSetErrhandler)(Handle, Handle);
  int (*isend)(const void *, int, Handle, int, int, Handle, Handle *);
  int (*irecv)(void *, int, Handle, int, int, Handle, Handle *);
  int (*test)(Handle *, int *, Report *);
  int (*cancel)(Handle *);
  int (*requestFree)(Handle *);
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_SHARDING_MPI_H
