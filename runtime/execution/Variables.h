// The state that a session keeps between runs.

#ifndef HLOC_RUNTIME_EXECUTION_VARIABLES_H
#define HLOC_RUNTIME_EXECUTION_VARIABLES_H

#include "runtime/execution/Devices.h"

namespace hloc::runtime {

/// Whatever copies is used between beginWork and endWork.
class Variables {
public:
  Variables(const Devices &devices, const std::vector<hloc_tensor_info> &infos)
      : devices(devices), infos(infos), hasValue(infos.size()) {}

  Status allocate(const hloc_abi_target &target);
  void *getAddress(size_t index) const {
    return const_cast<void *>(places[index].address);
  }

  bool isAnyWritten(const int64_t *uses) const;
  /// These go before and after a run, given its entry's uses.
  Status checkReads(const int64_t *uses) const;
  void noteWrites(const int64_t *uses);

  Status set(const char *name, const void *from, size_t size);
  Status get(const char *name, void *to, size_t size) const;
  Status save(const char *path) const;
  Status load(const char *path);

private:
  Result<size_t> find(const char *name, size_t size) const;
  Status checkHasValue(size_t index) const;
  Status writeFile(const char *path) const;

  const Devices &devices;
  const std::vector<hloc_tensor_info> &infos;
  std::vector<Place> places;
  std::vector<char> hasValue;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_EXECUTION_VARIABLES_H
