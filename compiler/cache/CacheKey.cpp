// Structs are taken apart with structured bindings, so that one with a new
// field does not compile until the key covers it.

#include "compiler/cache/CacheKey.h"
#include "compiler/codegen/cuda/Toolkit.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

#include <link.h>
#include <ranges>

namespace hloc {

namespace {
template <typename T>
concept Number = std::is_integral_v<T> || std::is_enum_v<T>;

class Digest {
public:
  void addAll(const auto &...values) { (add(values), ...); }

  void addFile(const std::string &path) {
    auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false);
    addAll(path, bool(file), file ? (*file)->getBuffer() : "");
  }

  /// The notes of this program and of its libraries, which hold their build
  /// IDs.
  void addCompiler() {
    auto addNotes = [](dl_phdr_info *object, size_t, void *digest) {
      for (const auto &segment :
           ArrayRef(object->dlpi_phdr, object->dlpi_phnum))
        if (segment.p_type == PT_NOTE)
          static_cast<Digest *>(digest)->add(StringRef(
              // NOLINTNEXTLINE(performance-no-int-to-ptr)
              reinterpret_cast<char *>(object->dlpi_addr + segment.p_vaddr),
              segment.p_memsz));
      return 0;
    };
    dl_iterate_phdr(addNotes, this);
  }

  std::string finish() { return llvm::toHex(hash.final(), /*LowerCase=*/true); }

private:
  void addBytes(const void *bytes, size_t size) {
    hash.update(ArrayRef(static_cast<const uint8_t *>(bytes), size));
  }

  void add(Number auto number) { addBytes(&number, sizeof(number)); }

  template <std::ranges::sized_range Range>
  void add(const Range &range) {
    using Element = std::ranges::range_value_t<Range>;
    add(range.size());
    if constexpr (Number<Element>)
      addBytes(range.data(), range.size() * sizeof(Element));
    else
      for (const Element &element : range)
        add(element);
  }

  template <typename Key, typename Mapped>
  void add(const std::pair<Key, Mapped> &pair) {
    addAll(pair.first, pair.second);
  }

  void add(const SizeRange &range) { addAll(range.min, range.max); }
  void add(const GraphTensor &tensor) { add(tensor.name); }

  void add(const Target &target) {
    const auto &[name, cpu, architectures, areDefaults] = target;
    const auto &[level, tuning, features, extensions, vectorBytes,
                 vectorRegisters, l2Bytes] = cpu;
    addAll(name, architectures, areDefaults, level, tuning, features,
           extensions, vectorBytes, vectorRegisters, l2Bytes);
  }

  void add(const SharedInput &input) { addAll(input.tensor, input.bytes); }

  void add(const ReadOptions &options) {
    const auto &[flags, loadsVariables, isGiven, guessesOutputs] = options;
    addAll(flags, loadsVariables, guessesOutputs);
  }

  void add(const CompileOptions &options) {
    const auto &[targets, gpusAtHand, inputShapes, laterInputShapes, dimensions,
                 onUnknownDimension, sampleShapes, sampleValues, frozenInputs,
                 frozenByName, states, donations, trees, weights, libraries,
                 matmulPrecision, deterministic, placeRules, strictPlacement,
                 ignoresSharding, logPlacement, copyPolicy, handlers, opResults,
                 returnsCheckErrors, checkMessages, assumeRange, probes,
                 debugOps] = options;
    addAll(inputShapes, laterInputShapes, dimensions, sampleShapes,
           frozenInputs, frozenByName, states, donations, trees, weights,
           libraries, matmulPrecision, deterministic, placeRules,
           strictPlacement, ignoresSharding, logPlacement, copyPolicy, handlers,
           opResults, returnsCheckErrors, checkMessages, probes, debugOps);
  }

  llvm::BLAKE3 hash;
};
} // namespace

uint64_t Ingredients::getSize() const {
  uint64_t total = model.getBufferSize();
  for (const std::string &path : otherFiles)
    if (uint64_t size = 0; !llvm::sys::fs::file_size(path, size))
      total += size;
  for (const auto &[position, bytes] : options.frozenInputs)
    total += bytes.size();
  for (const SharedInput &input : options.frozenByName)
    total += input.bytes.size();
  return total;
}

std::string Ingredients::computeKey() const {
  Digest digest;
  digest.addCompiler();
  // Messages and source locations hold the model's path.
  digest.addAll(model.getBufferIdentifier(), model.getBuffer(), entryNames,
                reading, inputs, options, targets);
  for (const std::string &path : otherFiles)
    digest.addFile(path);
  if (llvm::any_of(targets, std::mem_fn(&Target::isCuda)))
    for (const std::string &path : listToolkitFiles())
      digest.addFile(path);
  return digest.finish();
}

std::string Ingredients::addSampleValues(StringRef key) const {
  Digest digest;
  digest.addAll(key, options.sampleValues);
  return digest.finish();
}

} // namespace hloc
