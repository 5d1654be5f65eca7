// A sharded model as one device sees it: an ordinary one, whose tensors are
// shards.

#ifndef HLOC_RUNTIME_SHARDING_LOCALMODEL_H
#define HLOC_RUNTIME_SHARDING_LOCALMODEL_H

#include "runtime/api/CApi.h"
#include "support/Shard.h"

#include <deque>

namespace hloc::runtime {

/// From the C API's form of a status.
inline Status adopt(hloc_status *status) {
  return status ? std::unexpected(Error(status)) : Status();
}

template <typename Tensor>
Shard getShard(const Tensor &tensor, int64_t device) {
  return {{tensor.dims, size_t(tensor.rank)},
          hloc_element_type_size(int32_t(tensor.element_type)),
          Cuts(tensor.cuts),
          device};
}

class LocalModel {
public:
  static Result<std::shared_ptr<const LocalModel>>
  make(std::shared_ptr<const Model> whole);

  std::shared_ptr<const Model> whole, local;

private:
  const hloc_abi_tensor *cut(const hloc_abi_tensor *given, int64_t count);

  std::deque<std::vector<hloc_abi_tensor>> tensors;
  std::deque<std::vector<int64_t>> shapes;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_SHARDING_LOCALMODEL_H
