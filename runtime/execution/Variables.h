// The state that a session keeps between runs.

#ifndef HLOC_RUNTIME_EXECUTION_VARIABLES_H
#define HLOC_RUNTIME_EXECUTION_VARIABLES_H

#include "runtime/execution/Devices.h"
#include "runtime/model/SizeTable.h"

struct hloc_checkpoint_options;

namespace hloc::runtime {

struct StoredTensor;

/// Whatever copies is used between beginWork and endWork.
class Variables {
public:
  Variables(const Devices &devices, const Model &model)
      : devices(devices), model(model), infos(model.getVariables()),
        hasValue(infos.size()) {}

  Status allocate(const hloc_abi_target &target);
  void *getAddress(size_t index) const {
    return const_cast<void *>(places[index].address);
  }

  bool isAnyWritten(const int64_t *uses) const;
  /// These go before and after a run, given its entry's uses.
  Status checkReads(const int64_t *uses) const;
  /// Unless that is whole, what it wrote in place has no value.
  void noteWrites(const int64_t *uses, bool isWhole = true);

  /// Makes the caller's buffers all those of a run, until the next.
  Status addCarried(const Signature &signature, Buffers &inputs,
                    Buffers &outputs);
  /// After that run, for each carried output.
  void advance(const hloc_tensor_info &output);

  Status getDims(const char *name, std::span<int64_t> dims) const;
  Status resize(const char *name, std::span<const int64_t> dims);
  Status set(const char *name, const void *from, size_t size);
  Status get(const char *name, void *to, size_t size) const;
  Status save(const char *path) const;
  /// Changes nothing unless all of them fit.
  Status assign(const std::vector<StoredTensor> &tensors,
                const hloc_checkpoint_options &options);

private:
  Result<size_t> find(const char *name) const;
  Result<size_t> find(const char *name, size_t size) const;
  void setShape(size_t index, const int64_t *dims);
  Status checkHasValue(size_t index) const;
  Status writeFile(const char *path) const;

  const Devices &devices;
  const Model &model;
  /// With their present shapes, of which `shapes` holds those that vary.
  std::vector<hloc_tensor_info> infos;
  std::vector<int64_t> shapes;
  /// One whose shape varies has a second place, for its next value.
  std::vector<Place> places, spares;
  std::vector<hloc_buffer> buffers;
  std::vector<char> hasValue;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_EXECUTION_VARIABLES_H
