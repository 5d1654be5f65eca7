// Where a device's shard of a tensor lies in the whole.

#ifndef HLOC_SUPPORT_SHARD_H
#define HLOC_SUPPORT_SHARD_H

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

namespace hloc {

/// Triples of a dimension, a size and a stride, as in hloc_tensor_info.
class Cuts {
public:
  explicit Cuts(std::span<const int64_t> triples) : triples(triples) {}
  /// From their count and the triples, or from null.
  explicit Cuts(const int64_t *counted)
      : triples(counted ? counted + 1 : nullptr, counted ? 3 * *counted : 0) {}

  /// Along `dim`, or along all if that is negative.
  int64_t countShards(int64_t dim = -1) const {
    int64_t count = 1;
    for (size_t i = 0; i < triples.size(); i += 3)
      count *= dim < 0 || triples[i] == dim ? triples[i + 1] : 1;
    return count;
  }
  /// Which of those `device` has.
  int64_t findShard(int64_t device, int64_t dim = -1) const {
    int64_t number = 0;
    for (size_t i = 0; i < triples.size(); i += 3)
      if (dim < 0 || triples[i] == dim)
        number =
            number * triples[i + 1] + device / triples[i + 2] % triples[i + 1];
    return number;
  }
  /// The lowest device that has that shard.
  int64_t getFirstHolder(int64_t number) const {
    int64_t device = 0;
    for (size_t i = triples.size(); i != 0; number /= triples[i + 1]) {
      i -= 3;
      device += number % triples[i + 1] * triples[i + 2];
    }
    return device;
  }

private:
  std::span<const int64_t> triples;
};

/// The whole and the shard are both dense and row-major.
class Shard {
public:
  Shard(std::span<const int64_t> dims, size_t elementSize, Cuts cuts,
        int64_t device)
      : dims(dims), elementSize(elementSize), cuts(cuts), device(device) {}

  /// With its padding.
  int64_t getDim(size_t dim) const {
    int64_t count = cuts.countShards(int64_t(dim));
    return (dims[dim] + count - 1) / count;
  }
  int64_t getStart(size_t dim) const {
    return cuts.findShard(device, int64_t(dim)) * getDim(dim);
  }
  /// In bytes.
  size_t getSize() const {
    size_t size = elementSize;
    for (size_t dim = 0; dim < dims.size(); ++dim)
      size *= getDim(dim);
    return size;
  }
  /// Whether no lower device has the same.
  bool isFirstCopy() const {
    return cuts.getFirstHolder(cuts.findShard(device)) == device;
  }

  /// In bytes, if all of the shard is one run of the whole.
  std::optional<size_t> findOffset() const {
    size_t offset = 0;
    bool isThick = false;
    for (size_t dim = 0; dim < dims.size(); ++dim) {
      if (getStart(dim) + getDim(dim) > dims[dim] ||
          (isThick && getDim(dim) != dims[dim]))
        return std::nullopt;
      isThick |= getDim(dim) > 1;
      offset = offset * dims[dim] + getStart(dim);
    }
    return offset * elementSize;
  }

  /// Calls `visit(offset in the shard, offset in the whole, bytes)` for each
  /// run that is contiguous in both, in order.
  template <typename Visit>
  void forEachRun(Visit visit) const {
    size_t end = dims.size(), inner = elementSize;
    for (;
         end != 0 && getDim(end - 1) == dims[end - 1] && getStart(end - 1) == 0;
         --end)
      inner *= dims[end - 1];
    if (end == 0 && inner != 0)
      visit(size_t{0}, size_t{0}, inner);
    else if (inner != 0)
      visitRuns(0, end - 1, 0, 0, inner, visit);
  }

  /// Leaves the padding as it is.
  void take(void *shard, const void *whole) const {
    forEachRun([&](size_t inShard, size_t inWhole, size_t size) {
      std::memcpy(static_cast<char *>(shard) + inShard,
                  static_cast<const char *>(whole) + inWhole, size);
    });
  }
  void put(void *whole, const void *shard) const {
    forEachRun([&](size_t inShard, size_t inWhole, size_t size) {
      std::memcpy(static_cast<char *>(whole) + inWhole,
                  static_cast<const char *>(shard) + inShard, size);
    });
  }

private:
  template <typename Visit>
  void visitRuns(size_t dim, size_t last, size_t inShard, size_t inWhole,
                 size_t inner, Visit &visit) const {
    int64_t start = getStart(dim);
    int64_t count = std::min(getDim(dim), dims[dim] - start);
    inShard *= getDim(dim);
    inWhole = inWhole * dims[dim] + start;
    if (dim == last && count > 0)
      visit(inShard * inner, inWhole * inner, count * inner);
    for (int64_t i = 0; dim != last && i < count; ++i)
      visitRuns(dim + 1, last, inShard + i, inWhole + i, inner, visit);
  }

  std::span<const int64_t> dims;
  size_t elementSize;
  Cuts cuts;
  int64_t device;
};

} // namespace hloc

#endif // HLOC_SUPPORT_SHARD_H
