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

llvm::json::Object describeCollective(LibraryCallOp call,
                                      const std::string &name) {
  Collective collective(call.getParameters());
  bool isCounted = true;
  for (Operation *op = call; op; op = op->getParentOp())
    if (auto loop = dyn_cast<WhileOp>(op); loop && !loop.getTripCount())
      isCounted = false;
  double bytes = collective.countBytes(
      getTensorBytes(call.getOperand(0)),
      countDevices(call->getParentOfType<func::FuncOp>()));
  return llvm::json::Object{
      {"name", name},
      {"kind", stringifyEnum(CollectiveKind(collective.kind))},
      {"devices", collective.group_size},
      {"bytes", int64_t(std::round(bytes))},
      {"runs", isCounted ? llvm::json::Value(countTrips(call)) : nullptr}};
}

} // namespace hloc
