#include "compiler/import/tensorflow/model/Checkpoint.h"
#include "ir/base/Dims.h"
#include "ir/base/ElementTypes.h"
#include "ir/stablehlo/Constants.h"

#include "third_party/tensorflow/formats.pb.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

namespace hloc::tf {

template <typename... Arguments>
static llvm::Error fault(const char *format, Arguments &&...arguments) {
  return llvm::createStringError(llvm::formatv(format, arguments...).str());
}

static llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
readFile(const std::string &path) {
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  if (!file)
    return fault("cannot read '{0}': {1}", path, file.getError().message());
  if ((*file)->getBuffer().starts_with("version https://git-lfs"))
    return fault("'{0}' is a Git LFS pointer; fetch the file that it stands "
                 "for with 'git lfs pull'",
                 path);
  return std::move(*file);
}

llvm::Expected<Checkpoint> Checkpoint::open(StringRef path) {
  if (llvm::sys::fs::is_directory(path) &&
      !llvm::sys::fs::exists(path + ".index"))
    return fault("'{0}' is a folder; name the checkpoint in it, as its "
                 ".index file or that without the ending",
                 path);
  auto [stem, ending] = path.rsplit('.');
  std::string prefix(ending == "index" || ending == "meta" ||
                             ending.starts_with("data-")
                         ? stem
                         : path);
  auto file = readFile(prefix + ".index");
  if (!file)
    return file.takeError();
  std::optional<SortedTable> table = readSortedTable((*file)->getBuffer());
  wire::CheckpointHeader header;
  if (!table || !table->contains("") || !header.ParseFromString((*table)[""]))
    return fault("the checkpoint '{0}.index' is damaged", prefix);
  if (header.endianness() != 0)
    return fault("the checkpoint '{0}' is big-endian; save it again on a "
                 "little-endian machine",
                 prefix);
  Checkpoint checkpoint;
  checkpoint.prefix = prefix;
  checkpoint.index = std::move(*table);
  checkpoint.numShards = header.num_shards();
  return checkpoint;
}

std::string Checkpoint::getShardPath(int shard) const {
  return llvm::formatv("{0}.data-{1:d5}-of-{2:d5}", prefix, shard, numShards);
}

std::vector<std::string> Checkpoint::listFiles() const {
  std::vector<std::string> files = {prefix + ".index"};
  // Each shard has an entry, so a damaged count costs no time.
  for (int shard = 0; shard < std::min<int64_t>(numShards, std::ssize(index));
       ++shard)
    files.push_back(getShardPath(shard));
  return files;
}

llvm::Expected<StringRef>
Checkpoint::readData(const wire::CheckpointEntry &entry, int64_t size) {
  std::string path = getShardPath(entry.shard_id());
  std::unique_ptr<llvm::MemoryBuffer> &shard = shards[entry.shard_id()];
  if (!shard) {
    auto file = readFile(path);
    if (!file)
      return file.takeError();
    shard = std::move(*file);
  }
  StringRef bytes = shard->getBuffer().substr(entry.offset(), entry.size());
  if (int64_t(bytes.size()) != size ||
      getMaskedChecksum(bytes) != entry.crc32c())
    return fault("the checkpoint '{0}' is damaged or cut short", path);
  return bytes;
}

namespace {
/// A part of a tensor.
struct Box {
  bool fits(ArrayRef<int64_t> shape) const {
    return starts.size() == shape.size() &&
           llvm::all_of(llvm::zip(starts, sizes, shape), [](auto dim) {
             auto [start, size, whole] = dim;
             return start >= 0 && size >= 0 && size <= whole - start;
           });
  }

  Shape starts, sizes;
};
} // namespace

static std::optional<Box> parseSlice(StringRef text, ArrayRef<int64_t> shape) {
  Box box = {Shape(shape.size(), 0), Shape(shape)};
  if (text.empty())
    return box;
  SmallVector<StringRef> ranges;
  text.rsplit(' ').second.split(ranges, ':');
  if (ranges.size() != shape.size())
    return std::nullopt;
  for (auto [range, start, size] : llvm::zip(ranges, box.starts, box.sizes))
    if (range != "-" && (!llvm::to_integer(range.split(',').first, start) ||
                         !llvm::to_integer(range.split(',').second, size)))
      return std::nullopt;
  return box.fits(shape) ? std::optional(box) : std::nullopt;
}

/// In a code that sorts as the numbers do: n ones for a length of n bytes, then
/// the number, all inverted if it is negative.
static void appendOrdered(std::string &key, int64_t number) {
  uint64_t magnitude = number < 0 ? ~number : number;
  unsigned length = llvm::bit_width(magnitude) / 7 + 1;
  APInt code =
      APInt(8 * length, magnitude) | APInt::getHighBitsSet(8 * length, length);
  if (number < 0)
    code.flipAllBits();
  while (length-- > 0)
    key += char(code.extractBitsAsZExtValue(8, 8 * length));
}

static std::string getPartKey(StringRef name,
                              const wire::CheckpointEntry::Part &part) {
  std::string key =
      '\0' + name.str() + '\0' + "\1\1" + char(part.extent_size());
  for (const auto &range : part.extent()) {
    appendOrdered(key, range.start());
    appendOrdered(key, range.has_length() ? range.length() : -1);
  }
  return key;
}

/// Copies what two boxes share, from dimension `dim` on, and counts its bytes.
static int64_t copyOverlap(const Box &from, const char *source, const Box &to,
                           char *target, size_t dim, int64_t width) {
  if (dim == from.sizes.size()) {
    std::copy_n(source, width, target);
    return width;
  }
  auto getOffset = [&](const Box &box, int64_t index) {
    return (index - box.starts[dim]) * width *
           product(ArrayRef(box.sizes).drop_front(dim + 1));
  };
  int64_t count = 0, end = std::min(from.starts[dim] + from.sizes[dim],
                                    to.starts[dim] + to.sizes[dim]);
  for (int64_t i = std::max(from.starts[dim], to.starts[dim]); i < end; ++i)
    count += copyOverlap(from, source + getOffset(from, i), to,
                         target + getOffset(to, i), dim + 1, width);
  return count;
}

llvm::Expected<ElementsAttr> Checkpoint::read(MLIRContext *context,
                                              StringRef key, StringRef slice) {
  auto find = [&](StringRef name, wire::CheckpointEntry &entry) {
    auto found = index.find(name);
    return found != index.end() && entry.ParseFromString(found->second);
  };
  auto refuse = [&](const Twine &why) {
    return fault("'{0}' in the checkpoint '{1}' {2}", key, prefix, why);
  };
  wire::CheckpointEntry entry;
  if (!find(key, entry))
    return refuse("is missing");
  Type element = getElementType(context, entry.dtype());
  if (!element)
    return refuse("has the unsupported type " + getTypeName(entry.dtype()));
  Shape shape;
  for (const auto &dim : entry.shape().dim())
    shape.push_back(dim.size());
  std::optional<Box> wanted =
      isSound(shape) ? parseSlice(slice, shape) : std::nullopt;
  if (!wanted)
    return refuse("does not have the shape that the graph expects");
  auto type = RankedTensorType::get(wanted->sizes, element);
  int64_t width = getElementBytes(element);

  SmallVector<std::pair<Box, StringRef>> parts;
  int64_t stored = 0;
  for (int i = 0; i < std::max(entry.slices_size(), 1); ++i) {
    Box box = *parseSlice("", shape);
    wire::CheckpointEntry part = entry;
    if (!entry.slices().empty()) {
      for (auto [range, start, size] :
           llvm::zip(entry.slices(i).extent(), box.starts, box.sizes))
        if (range.has_length())
          std::tie(start, size) = std::pair(range.start(), range.length());
      if (!box.fits(shape) || !find(getPartKey(key, entry.slices(i)), part))
        return refuse("lacks a part");
    }
    llvm::Expected<StringRef> bytes =
        readData(part, product(box.sizes) * width);
    if (!bytes)
      return bytes.takeError();
    if (box.starts == wanted->starts && box.sizes == wanted->sizes)
      return borrowConstant(type, {bytes->data(), bytes->size()});
    parts.emplace_back(box, *bytes);
    stored += int64_t(bytes->size());
  }
  int64_t missing = type.getNumElements() * width;
  if (missing > stored)
    return refuse("lacks a part");
  std::vector<char> bytes(missing);
  for (auto &[box, data] : parts)
    missing -= copyOverlap(box, data.begin(), *wanted, bytes.data(), 0, width);
  if (missing != 0)
    return refuse("lacks a part");
  return createConstant(type, std::move(bytes));
}

} // namespace hloc::tf
