// What a caller asks of the compiler. It exposes nothing of MLIR or LLVM.

#ifndef HLOC_COMPILER_OPTIONS_OPTIONS_H
#define HLOC_COMPILER_OPTIONS_OPTIONS_H

#include "compiler/options/SizeRange.h"
#include "hloc/debug.h"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace hloc {

/// An argument or a result of a saved graph.
struct GraphTensor {
  static constexpr int64_t kUnknownSize = -1;

  /// Its name in the graph, else "arg<position>" or "out<position>".
  std::string name;
  hloc_element_type elementType;
  std::vector<int64_t> shape;
  /// Without one, any shape will do.
  bool hasRank = true;
  /// How it is sharded: triples, as in hloc_tensor_info. `shape` is the
  /// whole's.
  std::vector<int64_t> cuts;
};

/// What to take from a model's file.
struct ReadOptions {
  /// Empty if `flag` was not given.
  const std::vector<std::string> &get(const std::string &flag) const {
    static const std::vector<std::string> kNone;
    return flags.contains(flag) ? flags.at(flag) : kNone;
  }

  /// The values of the flags that belong to one format, such as "--fetch".
  std::map<std::string, std::vector<std::string>> flags;
  /// Whether the variables will be given values before the first run.
  bool loadsVariables = false;
  /// Whether the user has a value for a placeholder that has a default, which
  /// then becomes an input. May be empty.
  std::function<bool(const std::string &name)> isGiven;
  /// Whether a graph that names no outputs gives its likely ones.
  bool guessesOutputs = false;
};

/// A file, and the entry point that it is to be. Without a name it gives its
/// own.
struct ModelFile {
  std::string entry, path;
};

/// The value of all the inputs of one name.
struct SharedInput {
  GraphTensor tensor;
  std::span<const std::byte> bytes;
};

enum class LibraryUse { Auto, Always, Never };
enum class MatmulPrecision { F32, Tf32 };
enum class CopyPolicy { Silent, Warn, Explicit };
enum class Stage { Hlo, Optimized, Llvm, Asm, Ptx };

struct CompileOptions {
  /// As --target spells them. Empty means the CPU of this host.
  std::vector<std::string> targets;
  /// If the artifact is only for these GPUs, 90 for sm_90. Plain "cuda" then
  /// leaves out the cubins of others.
  std::vector<int64_t> gpusAtHand;
  /// By position: the sizes of inputs whose shape the graph leaves open.
  std::map<size_t, std::vector<SizeRange>> inputShapes;
  /// The same by name, for Graph::getLaterInputs().
  std::map<std::string, std::vector<SizeRange>> laterInputShapes;
  /// By the names that the file gives them.
  std::map<std::string, SizeRange> dimensions;
  /// May be empty. Hears of each of those that a file lacks, which is then no
  /// error.
  std::function<void(const std::string &dimension)> onUnknownDimension;
  /// By position: the shapes of the inputs of a run. They fix what neither of
  /// those gives a range.
  std::map<size_t, std::vector<int64_t>> sampleShapes;
  /// By position: the bytes of that run's inputs, if the artifact is for it
  /// alone. A frontend may take one that decides a shape for a constant.
  std::map<size_t, std::span<const std::byte>> sampleValues;
  /// By position: inputs that become constants. The bytes are row-major, of
  /// the input's own type, and borrowed until compilation ends.
  std::map<size_t, std::span<const std::byte>> frozenInputs;
  /// The same for several files, whose inputs have no common positions.
  std::vector<SharedInput> frozenByName;
  /// As --state and --donate spell them.
  std::vector<std::string> states, donations;
  /// JSON that the artifact keeps for Python: the pytrees of its entry points.
  std::string trees;
  /// What large weights are narrowed to: HLOC_BF16, HLOC_F16, HLOC_I8 or
  /// HLOC_I4. Any other leaves them as they are.
  hloc_element_type weights = HLOC_F32;
  LibraryUse libraries = LibraryUse::Auto;
  MatmulPrecision matmulPrecision = MatmulPrecision::F32;
  bool deterministic = false;
  /// As --place spells them: GLOB=DEVICE.
  std::vector<std::string> placeRules;
  bool strictPlacement = false;
  /// Whether a model whose tensors are sharded is compiled for one device.
  bool ignoresSharding = false;
  /// To standard error.
  bool logPlacement = false;
  CopyPolicy copyPolicy = CopyPolicy::Silent;
  /// By the name of a custom call, or of an op that hloc lacks: the symbol of
  /// its handler, or empty. The name "*" stands for all such ops.
  std::map<std::string, std::string> handlers;
  /// By the name of such an op: its results, as --op-results spells them.
  std::map<std::string, std::string> opResults;
  /// Whether checkify's errors are outputs like any other, and fail no run.
  bool returnsCheckErrors = false;
  /// By the number that checkify gave a check.
  std::map<std::string, std::string> checkMessages;
  /// May be empty. Gives a range to a dimension of an input that has none. One
  /// with no name of its own is called INPUT[AXIS].
  std::function<SizeRange(const std::string &dimension)> assumeRange;
  /// Globs for the tensors that runs can watch.
  std::vector<std::string> probes;
  /// What they can ask of those: a sum of hloc_debug_op.
  uint32_t debugOps = HLOC_DEBUG_IDENTITY | HLOC_DEBUG_NAN_COUNT |
                      HLOC_DEBUG_SUMMARY | HLOC_DEBUG_FIND_NAN;
};

/// What runs have shown of a program, for its page.
struct Observations {
  /// JSON arrays.
  std::string probes = "[]", profile = "[]";
  /// A file of hloc-gpusim's counts, if there is one, and what it holds.
  std::string statsPath, stats;
};

} // namespace hloc

#endif // HLOC_COMPILER_OPTIONS_OPTIONS_H
