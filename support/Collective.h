// Reads the parameters of a collective: who takes part, and what moves.

#ifndef HLOC_SUPPORT_COLLECTIVE_H
#define HLOC_SUPPORT_COLLECTIVE_H

#include "hloc/abi_routines.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

namespace hloc {

class Collective : public hloc_abi_collective {
public:
  explicit Collective(std::span<const int64_t> parameters) {
    std::memcpy(static_cast<hloc_abi_collective *>(this), parameters.data(),
                sizeof(hloc_abi_collective));
    axes = parameters.subspan(lists, 2 * num_axes);
    from = parameters.subspan(lists + axes.size(), 2 * num_from);
    table = parameters.last(table_size);
  }

  /// In their order. Not of a permute.
  std::vector<int64_t> listGroup(int64_t device) const {
    if (!table.empty()) {
      auto first =
          table.begin() + (std::ranges::find(table, device) - table.begin()) /
                              group_size * group_size;
      return {first, first + group_size};
    }
    std::vector<int64_t> members(group_size);
    for (int64_t i = 0; i < group_size; ++i)
      members[i] = findMember(device, i);
    return members;
  }

  /// Numbers that are equal for collectives with the same groups.
  std::vector<int64_t> listGroups() const {
    std::vector<int64_t> numbers = {group_size, num_axes};
    for (std::span<const int64_t> list : {axes, table})
      numbers.insert(numbers.end(), list.begin(), list.end());
    return numbers;
  }

  /// Of a permute; -1 if it has none.
  int64_t findSource(int64_t device) const {
    if (!table.empty())
      return table[device];
    int64_t index = 0;
    for (size_t i = 0; i < from.size(); i += 2)
      index = index * from[i] + device / from[i + 1] % from[i];
    if (index < begin || index >= end)
      return -1;
    int64_t member = (step * index + shift) % group_size;
    return findMember(device, member < 0 ? member + group_size : member);
  }

  /// What a device receives from others, on average, by the best algorithm.
  double countBytes(int64_t operandBytes, int64_t numDevices) const {
    auto bytes = double(operandBytes), others = double(group_size - 1);
    if (kind == HLOC_COLLECTIVE_ALL_GATHER)
      return bytes * others;
    if (kind != HLOC_COLLECTIVE_PERMUTE)
      return (kind <= HLOC_COLLECTIVE_ALL_MAX ? 2 : 1) * bytes * others /
             double(group_size);
    double receivers = 0;
    for (int64_t device = 0; device < numDevices; ++device)
      if (int64_t source = findSource(device); source >= 0 && source != device)
        ++receivers;
    return bytes * receivers / double(numDevices);
  }

private:
  int64_t findMember(int64_t device, int64_t index) const {
    for (size_t i = axes.size(); i != 0; index /= axes[i]) {
      i -= 2;
      device +=
          (index % axes[i] - device / axes[i + 1] % axes[i]) * axes[i + 1];
    }
    return device;
  }

  std::span<const int64_t> axes, from, table;
};

} // namespace hloc

#endif // HLOC_SUPPORT_COLLECTIVE_H
