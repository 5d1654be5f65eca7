#include "compiler/artifact/Sharded.h"
#include "ir/base/ElementTypes.h"
#include "passes/partition/Collectives.h"
#include "support/Collective.h"

#include "llvm/Support/BLAKE3.h"

namespace hloc {

namespace {
struct HashingStream : llvm::raw_ostream {
  ~HashingStream() override { flush(); }
  void write_impl(const char *bytes, size_t size) override {
    hash.update(StringRef(bytes, size));
    position += size;
  }
  uint64_t current_pos() const override { return position; }

  llvm::BLAKE3 hash;
  uint64_t position = 0;
};
} // namespace

int64_t takeFingerprint(ArrayRef<Program> programs, const WeightPool &pool) {
  constexpr int64_t kMaxPrintedElements = 16;
  HashingStream stream;
  for (const Program &program : programs)
    program.function.get()->print(
        stream << program.target.name,
        OpPrintingFlags()
            .assumeVerified()
            .useLocalScope()
            .elideLargeElementsAttrs(kMaxPrintedElements));
  pool.write(stream);
  stream.flush();
  return llvm::bit_cast<int64_t>(stream.hash.final<sizeof(int64_t)>());
}

SmallVector<llvm::json::Object> describeCollectives(const Program &program) {
  SmallVector<llvm::json::Object> described;
  for (LibraryCallOp call : program.libraryCalls) {
    if (call.getRoutine() != Routine::Collective)
      continue;
    Collective collective(call.getParameters());
    bool isCounted = true;
    for (Operation *op = call; op; op = op->getParentOp())
      if (auto loop = dyn_cast<WhileOp>(op); loop && !loop.getTripCount())
        isCounted = false;
    double bytes = collective.countBytes(getTensorBytes(call.getOperand(0)),
                                         countDevices(program.function.get()));
    std::string name = describeOp(call);
    described.push_back(llvm::json::Object{
        {"name", llvm::json::isUTF8(name) ? name : llvm::json::fixUTF8(name)},
        {"kind", stringifyEnum(CollectiveKind(collective.kind))},
        {"devices", collective.group_size},
        {"bytes", int64_t(std::round(bytes))},
        {"runs", isCounted ? llvm::json::Value(countTrips(call)) : nullptr}});
  }
  return described;
}

} // namespace hloc
