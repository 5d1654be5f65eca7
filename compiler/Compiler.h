// The compiler's public entry point. It exposes nothing of MLIR or LLVM.

#ifndef HLOC_COMPILER_COMPILER_H
#define HLOC_COMPILER_COMPILER_H

#include "hloc/debug.h"

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace hloc {

struct ArtifactFiles;

/// An argument or a result of a saved graph.
struct GraphTensor {
  static constexpr int64_t kUnknownSize = -1;

  /// Its name in the graph, else "arg<position>" or "out<position>".
  std::string name;
  hloc_element_type elementType;
  std::vector<int64_t> shape;
  /// Without one, any shape will do.
  bool hasRank = true;
};

/// What to take from a TensorFlow model.
struct ReadOptions {
  /// As --fetch, --feed, --signature and --init spell them.
  std::vector<std::string> fetches, feeds, signatures, initializers;
  std::string checkpoint;
  bool freezeVariables = false;
  /// Whether the variables will be given values before the first run.
  bool loadsVariables = false;
  /// Whether the user has a value for a placeholder that has a default, which
  /// then becomes an input. May be empty.
  std::function<bool(const std::string &name)> isGiven;
};

enum class LibraryUse { Auto, Always, Never };
enum class MatmulPrecision { F32, Tf32 };
enum class CopyPolicy { Silent, Warn, Explicit };
enum class Stage { Hlo, Optimized, Llvm, Asm, Ptx };

struct CompileOptions {
  /// As --target spells them. Empty means the CPU of this host.
  std::vector<std::string> targets;
  /// By position: the sizes of inputs whose shape the graph leaves open.
  std::map<size_t, std::vector<int64_t>> inputShapes;
  /// The same by name, for Graph::getLaterInputs().
  std::map<std::string, std::vector<int64_t>> laterInputShapes;
  /// By position: inputs that become constants. The bytes are row-major, of
  /// the input's own type, and borrowed until compilation ends.
  std::map<size_t, std::span<const std::byte>> frozenInputs;
  LibraryUse libraries = LibraryUse::Auto;
  MatmulPrecision matmulPrecision = MatmulPrecision::F32;
  bool deterministic = false;
  /// As --place spells them: GLOB=DEVICE.
  std::vector<std::string> placeRules;
  bool strictPlacement = false;
  /// To standard error.
  bool logPlacement = false;
  CopyPolicy copyPolicy = CopyPolicy::Silent;
  /// Globs for the tensors that runs can watch.
  std::vector<std::string> probes;
  /// What they can ask of those: a sum of hloc_debug_op.
  uint32_t debugOps = HLOC_DEBUG_IDENTITY | HLOC_DEBUG_NAN_COUNT |
                      HLOC_DEBUG_SUMMARY | HLOC_DEBUG_FIND_NAN;
};

/// What runs have shown of a program, as JSON arrays for its page.
struct Observations {
  std::string probes = "[]", profile = "[]";
};

/// Checks the spelling of a --target, so that it can count as wrong usage.
absl::Status checkTarget(const std::string &target);
/// The same for a --place.
absl::Status checkPlaceRule(const std::string &rule);

/// A saved graph, read and verified. Error messages are ready to print, with
/// "error:" and their location; warnings go to standard error.
class Graph {
public:
  /// Reads the file at `path` ("-" is standard input), in whatever format its
  /// content shows, or the SavedModel in that folder.
  static absl::StatusOr<Graph> read(const std::string &path,
                                    const ReadOptions &options = {});

  Graph(Graph &&) noexcept;
  Graph &operator=(Graph &&) noexcept;
  ~Graph();

  /// Those of the first entry point.
  const std::vector<GraphTensor> &getInputs() const;
  /// Those of a TensorFlow model's other entry points, as ENTRY:INPUT.
  std::vector<GraphTensor> getLaterInputs() const;

  /// The paths of all that the model is read from.
  std::vector<std::string> listFiles() const;

  /// From now on `listener` hears of each stage of compiling as it begins.
  void onStage(std::function<void(std::string)> listener);

  /// Each file appears whole or not at all.
  absl::Status compile(const CompileOptions &options,
                       const ArtifactFiles &files);

  /// One stage of compilation, as text.
  absl::StatusOr<std::string> emit(const CompileOptions &options, Stage stage);

  /// An HTML page of the first entry point, as compiled for the first target.
  absl::StatusOr<std::string> explain(const CompileOptions &options,
                                      const Observations &observations);

private:
  struct State;
  explicit Graph(std::unique_ptr<State> state);

  std::unique_ptr<State> state;
};

} // namespace hloc

#endif // HLOC_COMPILER_COMPILER_H
