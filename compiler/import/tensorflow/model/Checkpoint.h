// A checkpoint: PREFIX.index, and the data in PREFIX.data-00000-of-00001, ...

#ifndef HLOC_COMPILER_IMPORT_TENSORFLOW_MODEL_CHECKPOINT_H
#define HLOC_COMPILER_IMPORT_TENSORFLOW_MODEL_CHECKPOINT_H

#include "compiler/import/tensorflow/model/Model.h"
#include "compiler/import/tensorflow/model/SortedTable.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace hloc::tf {

namespace wire {
class CheckpointEntry;
} // namespace wire

class Checkpoint {
public:
  /// Takes the prefix, or the name of any of the checkpoint's files.
  static llvm::Expected<Checkpoint> open(StringRef path);

  bool contains(StringRef key) const { return index.contains(key); }

  std::vector<std::string> listFiles() const;

  /// `slice` is empty, or as RestoreV2 spells it: "4 6 0,2:-". A large value
  /// points into memory that the checkpoint owns.
  llvm::Expected<ElementsAttr> read(MLIRContext *context, StringRef key,
                                    StringRef slice);

private:
  std::string getShardPath(int shard) const;
  llvm::Expected<StringRef> readData(const wire::CheckpointEntry &entry,
                                     int64_t size);

  std::string prefix;
  SortedTable index;
  int numShards = 0;
  std::map<int, std::unique_ptr<llvm::MemoryBuffer>> shards;
};

} // namespace hloc::tf

#endif // HLOC_COMPILER_IMPORT_TENSORFLOW_MODEL_CHECKPOINT_H
