// From a GraphDef or a SavedModel to a module.

#ifndef HLOC_COMPILER_IMPORT_TENSORFLOW_IMPORTER_H
#define HLOC_COMPILER_IMPORT_TENSORFLOW_IMPORTER_H

#include "compiler/Compiler.h"
#include "compiler/import/tensorflow/Checkpoint.h"

#include "mlir/IR/BuiltinOps.h"

namespace hloc::tf {

/// The file that holds the graph: `path` itself, unless that is the folder of a
/// SavedModel.
std::string findGraphFile(const std::string &path);

class Importer {
public:
  /// Null after an error. The context needs loadDialects().
  static std::unique_ptr<Importer> read(StringRef bytes, StringAttr path,
                                        const ReadOptions &options);

  /// Those of the first entry point.
  std::vector<GraphTensor> getInputs() const;
  /// Those of the others, as ENTRY:INPUT.
  std::vector<GraphTensor> getLaterInputs() const;

  std::vector<std::string> listCheckpointFiles() const {
    return checkpoint ? checkpoint->listFiles() : std::vector<std::string>();
  }

  /// Null after an error. Large constants point into the importer.
  OwningOpRef<ModuleOp> import(const CompileOptions &options);

private:
  Importer(Model model, Location loc) : model(std::move(model)), loc(loc) {}
  FailureOr<SmallVector<Type>> getInputTypes(size_t entry,
                                             const CompileOptions &options);

  Model model;
  Location loc;
  std::optional<Checkpoint> checkpoint;
  std::vector<Signature> entries;
  std::vector<Edge> initializers;
  bool freezesVariables = false, loadsVariables = false;
};

} // namespace hloc::tf

#endif // HLOC_COMPILER_IMPORT_TENSORFLOW_IMPORTER_H
