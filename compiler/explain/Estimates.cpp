#include "compiler/explain/Estimates.h"
#include "compiler/codegen/cuda/GpuProgram.h"
#include "compiler/codegen/program/LlvmTarget.h"
#include "compiler/explain/PredictCounts.h"
#include "ir/hloc/Annotations.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

namespace hloc {

using llvm::json::Array;
using llvm::json::Object;

// From NVIDIA's data sheet of the H100 SXM and its programming guide.
constexpr double kCyclesPerMicrosecond = 1980, kBytesPerMicrosecond = 3.35e6;
/// The dense multiply-adds of each of kMmaKinds, over the whole card.
constexpr double kMmaPerMicrosecond[] = {989.5e6, 494.7e6, 247.4e6, 33.5e6};
/// Of one multiprocessor. The driver takes some shared memory for each block.
constexpr int64_t kResidentBlocks = 32, kResidentThreads = 2048;
constexpr int64_t kResidentSharedBytes = 228 << 10, kReservedSharedBytes = 1024;

constexpr int64_t kStatsVersion = 1, kSectorBytes = 32;

/// The entries of `kernels` in the simulator's file.
static FailureOr<Array> readStats(Program &program,
                                  const Observations &observations) {
  if (observations.statsPath.empty())
    return Array();
  auto parsed = llvm::expectedToOptional(llvm::json::parse(observations.stats));
  Object *stats = parsed ? parsed->getAsObject() : nullptr;
  Array *kernels = stats ? stats->getArray("kernels") : nullptr;
  if (!kernels || !stats->getInteger("version"))
    return program.emitError() << "'" << observations.statsPath
                               << "' is not from `hloc-gpusim --stats FILE`";
  if (stats->getInteger("version") > kStatsVersion)
    return program.emitError()
           << "the counts in '" << observations.statsPath
           << "' are of a later version than this tool reads; upgrade it";
  return std::move(*kernels);
}

/// Those of one launch, if the simulator ran the kernel in this shape.
static std::optional<KernelCounts>
findSimulated(const Array &entries, StringRef name, LaunchShape shape) {
  for (const llvm::json::Value &value : entries) {
    const Object *entry = value.getAsObject();
    auto has = [&](StringRef field, int64_t size) {
      return entry->getArray(field) &&
             *entry->getArray(field) == Array{size, 1, 1};
    };
    if (!entry || entry->getString("name") != name ||
        !has("grid", shape.blocks) || !has("block", shape.threads) ||
        !entry->getNumber("longest_thread"))
      continue;
    auto get = [&](StringRef field) {
      return std::max(entry->getNumber(field).value_or(0), 0.0);
    };
    double launches = std::max(get("launches"), 1.0);
    KernelCounts counts = {
        .globalBytes = get("sectors") * kSectorBytes / launches,
        .warpInstructions = get("warp_instructions") / launches,
        .longestThread = get("longest_thread"),
        .bankConflicts = get("bank_conflicts") / launches,
        .residentBlocks =
            int64_t(std::min<double>(get("resident_blocks"), kResidentBlocks)),
        .isSimulated = true};
    for (auto [products, kind] : llvm::zip(counts.mma, kMmaKinds))
      products = get(kind) / launches;
    return counts;
  }
  return std::nullopt;
}

static bool isUsedBy(llvm::User *user, llvm::Function &kernel) {
  if (auto *instruction = dyn_cast<llvm::Instruction>(user))
    return instruction->getFunction() == &kernel;
  return llvm::any_of(user->users(), [&](llvm::User *outer) {
    return isUsedBy(outer, kernel);
  });
}

/// By threads and shared memory. Registers may allow fewer.
static int64_t countResidentBlocks(llvm::Function &kernel, LaunchShape shape) {
  int64_t bytes = kReservedSharedBytes + shape.dynamicSharedBytes;
  for (llvm::GlobalVariable &global : kernel.getParent()->globals())
    if (global.getAddressSpace() == llvm::NVPTXAS::ADDRESS_SPACE_SHARED &&
        isUsedBy(&global, kernel))
      bytes += int64_t(
          kernel.getDataLayout().getTypeAllocSize(global.getValueType()));
  return std::min({kResidentBlocks, kResidentThreads / shape.threads,
                   kResidentSharedBytes / bytes});
}

/// The bounds come largest first. `bufferBytes` is the size of all that the
/// kernel could touch: what it asks for beyond that, a cache can give.
static Object describeEstimate(const KernelCounts &counts, LaunchShape shape,
                               double bufferBytes) {
  double busy = double(std::min(shape.blocks, kMultiprocessors));
  double bytes = std::min(counts.globalBytes, bufferBytes);
  double waves = double(
      llvm::divideCeil(shape.blocks, kMultiprocessors * counts.residentBlocks));
  double products = 0, mmaTime = 0;
  for (auto [count, rate] : llvm::zip(counts.mma, kMmaPerMicrosecond)) {
    products += count;
    mmaTime += count / rate * kMultiprocessors / busy;
  }
  struct Bound {
    StringLiteral name;
    double microseconds, count;
    StringLiteral unit;
  };
  Bound bounds[] = {
      {"the launch", kLaunchCycles / kCyclesPerMicrosecond, 1, "launch"},
      {"memory", bytes / kBytesPerMicrosecond, bytes, "bytes"},
      {"arithmetic",
       counts.warpInstructions / (busy * kWarpSchedulers) /
           kCyclesPerMicrosecond,
       counts.warpInstructions, "instructions of warps"},
      {"tensor cores", mmaTime, products, "multiply-adds"},
      {"the longest thread", counts.longestThread / kCyclesPerMicrosecond,
       counts.longestThread, "instructions"},
      // A block gives up its place only after a load has arrived.
      {"occupancy", waves * kGpuLoadCycles / kCyclesPerMicrosecond, waves,
       "waves of blocks"},
      {"bank conflicts", counts.bankConflicts / busy / kCyclesPerMicrosecond,
       counts.bankConflicts, "extra passes"}};
  llvm::stable_sort(bounds, [](const Bound &a, const Bound &b) {
    return a.microseconds > b.microseconds;
  });
  Array described;
  for (const Bound &bound : bounds)
    if (bound.count > 0)
      described.push_back(Object{{"name", bound.name},
                                 {"us", bound.microseconds},
                                 {"count", std::round(bound.count)},
                                 {"unit", bound.unit}});
  return Object{{"bounds", std::move(described)},
                {"blocks", shape.blocks},
                {"threads", shape.threads},
                {"residentBlocks", counts.residentBlocks},
                {"isSimulated", counts.isSimulated}};
}

FailureOr<Object> estimateKernels(Program &program,
                                  const Observations &observations) {
  FailureOr<Array> simulated = readStats(program, observations);
  llvm::LLVMContext context;
  LlvmTarget gpu = LlvmTarget::forGpu();
  std::unique_ptr<llvm::Module> module = gpu.createModule(context);
  if (failed(simulated) || failed(emitGpuKernels(program, *module)))
    return failure();
  gpu.optimize(*module);

  Object estimates;
  bool isAnySimulated = false;
  for (auto [kernel, shape] :
       llvm::zip(program.kernels.getKernels(), program.launchShapes)) {
    if (!isOnGpu(kernel.launch))
      continue;
    llvm::Function &function = *module->getFunction(kernel.name);
    std::optional<KernelCounts> counts =
        findSimulated(*simulated, kernel.name, shape);
    isAnySimulated |= counts.has_value();
    if (!counts)
      counts = predictCounts(function, shape);
    if (counts->residentBlocks == 0)
      counts->residentBlocks = countResidentBlocks(function, shape);
    double bufferBytes = 0;
    for (int64_t buffer : program.kernels.getCall(kernel.launch).buffers)
      bufferBytes += double(program.buffers[buffer].getSize());
    estimates[kernel.name] = describeEstimate(*counts, shape, bufferBytes);
  }
  if (!observations.statsPath.empty() && !isAnySimulated)
    return program.emitError()
           << "'" << observations.statsPath
           << "' has counts for none of this program's GPU kernels; give "
              "--target cuda, and the flags of the simulated run";
  return estimates;
}

} // namespace hloc
