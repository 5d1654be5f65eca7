// The primitives of MLIR bytecode, read with bounds checks.

#ifndef HLOC_COMPILER_IMPORT_VHLO_CURSOR_H
#define HLOC_COMPILER_IMPORT_VHLO_CURSOR_H

#include "ir/base/Support.h"

namespace hloc::vhlo {

/// The first thing that went wrong.
struct Problem {
  std::string text;
  /// Whether it names something that hloc does not know, rather than damage.
  bool isUnknown = false;
};

/// Reads a span of the file. All cursors of a file share `problem`. Once there
/// is one, every read gives zero, so a caller checks isGood() only before it
/// builds something.
class Cursor {
public:
  Cursor(StringRef bytes, Problem &problem) : rest(bytes), problem(&problem) {}

  bool isGood() const { return problem->text.empty(); }
  bool hasMore() const { return isGood() && !rest.empty(); }
  const char *getPosition() const { return rest.data(); }
  /// Another cursor of the same file.
  Cursor over(StringRef bytes) const { return {bytes, *problem}; }

  /// The result converts to a null attribute, type or op.
  std::nullptr_t fail(const Twine &why) const {
    if (isGood())
      *problem = {why.str()};
    return nullptr;
  }
  std::nullptr_t failOnUnknown(const Twine &what) const {
    if (isGood())
      *problem = {what.str(), true};
    return nullptr;
  }
  /// Says where the unknown thing is, since a file has no name for it.
  void locateUnknown(const Twine &place) const {
    if (problem->isUnknown && !StringRef(problem->text).contains('\''))
      problem->text += place.str();
  }

  StringRef readBytes(uint64_t size) {
    if (size > rest.size())
      fail("it ends too early");
    if (!isGood())
      return {};
    StringRef bytes = rest.take_front(size);
    rest = rest.drop_front(size);
    return bytes;
  }
  StringRef readRest() { return readBytes(rest.size()); }
  StringRef readBlob() { return readBytes(readNumber()); }
  StringRef readTerminated() {
    StringRef text = readBytes(rest.find('\0'));
    readByte();
    return text;
  }
  uint8_t readByte() { return readFixed(1); }

  /// The trailing zeros of the first byte count the bytes that follow it.
  uint64_t readNumber() {
    uint8_t first = readByte();
    if (first == 0)
      return readFixed(8);
    unsigned extra = llvm::countr_zero(first);
    return (readFixed(extra) << 8 | first) >> (extra + 1);
  }
  int64_t readSigned() {
    uint64_t zigzag = readNumber();
    return int64_t(zigzag >> 1 ^ -(zigzag & 1));
  }
  std::pair<uint64_t, bool> readFlagged() {
    uint64_t number = readNumber();
    return {number >> 1, number & 1};
  }

  /// `count` if that many items, of a byte or more each, can follow.
  uint64_t checkCount(uint64_t count) const {
    if (count > rest.size())
      fail("a list is longer than its section");
    return isGood() ? count : 0;
  }
  uint64_t readCount() { return checkCount(readNumber()); }
  template <typename Read>
  auto readList(Read read) {
    SmallVector<decltype(read())> items;
    for (uint64_t left = readCount(); left > 0 && isGood(); --left)
      items.push_back(read());
    return items;
  }
  Shape readSignedList() {
    return readList([&] { return readSigned(); });
  }

  /// table[index], or else an empty item.
  template <typename Item>
  Item lookUp(const std::vector<Item> &table, uint64_t index) const {
    if (index >= table.size())
      fail("an index is out of range");
    return isGood() ? table[index] : Item();
  }

private:
  uint64_t readFixed(unsigned size) {
    uint64_t number = 0;
    for (char byte : llvm::reverse(readBytes(size)))
      number = number << 8 | uint8_t(byte);
    return number;
  }

  StringRef rest;
  Problem *problem;
};

} // namespace hloc::vhlo

#endif // HLOC_COMPILER_IMPORT_VHLO_CURSOR_H
