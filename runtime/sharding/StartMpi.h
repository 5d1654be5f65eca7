// For hloc's own tools, which start MPI before they have a session.

#ifndef HLOC_RUNTIME_SHARDING_STARTMPI_H
#define HLOC_RUNTIME_SHARDING_STARTMPI_H

#include <string>

namespace hloc::runtime {

/// Gives what went wrong, or nothing.
std::string startMpi(int &rank);

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_SHARDING_STARTMPI_H
