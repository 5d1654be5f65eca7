// Reads FlatBuffers, with bounds checks.

#ifndef HLOC_COMPILER_IMPORT_JAX_FLATBUFFER_H
#define HLOC_COMPILER_IMPORT_JAX_FLATBUFFER_H

#include "ir/base/Support.h"

#include "llvm/Support/Endian.h"

namespace hloc {

/// Tables, vectors and strings are named by their position in the file, where 0
/// is one that is absent. A read out of bounds gives 0 and marks the file.
class FlatBuffer {
public:
  explicit FlatBuffer(StringRef bytes) : bytes(bytes) {}

  bool isGood() const { return !isDamaged; }
  size_t size() const { return bytes.size(); }
  uint64_t getRoot() { return load<uint32_t>(0); }

  template <typename Number>
  Number getNumber(uint64_t table, unsigned field) {
    uint64_t position = locate(table, field);
    return position ? load<Number>(position) : 0;
  }
  /// A table, a vector or a string.
  uint64_t getObject(uint64_t table, unsigned field) {
    uint64_t position = locate(table, field);
    return position ? follow(position) : 0;
  }

  StringRef getBytes(uint64_t vector) {
    return bytes.substr(vector + kLengthSize, getLength(vector, 1));
  }
  template <typename Number>
  SmallVector<Number> getNumbers(uint64_t vector) {
    return llvm::map_to_vector(
        llvm::seq(getLength(vector, sizeof(Number))), [&](uint64_t i) {
          return load<Number>(vector + kLengthSize + i * sizeof(Number));
        });
  }
  SmallVector<uint64_t> getObjects(uint64_t vector) {
    return llvm::map_to_vector(
        llvm::seq(getLength(vector, sizeof(uint32_t))), [&](uint64_t i) {
          return follow(vector + kLengthSize + i * sizeof(uint32_t));
        });
  }

  bool hasField(uint64_t table, unsigned field) {
    return locate(table, field) != 0;
  }

private:
  static constexpr uint64_t kLengthSize = sizeof(uint32_t);

  bool check(uint64_t position, uint64_t size) {
    isDamaged |= position > bytes.size() || size > bytes.size() - position;
    return !isDamaged;
  }
  template <typename Number>
  Number load(uint64_t position) {
    if (!check(position, sizeof(Number)))
      return 0;
    return llvm::support::endian::read<Number>(bytes.data() + position,
                                               llvm::endianness::little);
  }
  uint64_t follow(uint64_t position) {
    return position + load<uint32_t>(position);
  }
  uint64_t getLength(uint64_t vector, uint64_t itemSize) {
    uint64_t length = vector ? load<uint32_t>(vector) : 0;
    return check(vector + kLengthSize, length * itemSize) ? length : 0;
  }
  /// A table points back to a list: its own size, the table's size, then the
  /// offset of each field.
  uint64_t locate(uint64_t table, unsigned field) {
    if (!table)
      return 0;
    uint64_t list = table - load<int32_t>(table), slot = 4 + 2 * field;
    uint16_t offset =
        slot < load<uint16_t>(list) ? load<uint16_t>(list + slot) : 0;
    return offset ? table + offset : 0;
  }

  StringRef bytes;
  bool isDamaged = false;
};

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_JAX_FLATBUFFER_H
