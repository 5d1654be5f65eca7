#include "compiler/import/refusals/Refusals.h"
#include "compiler/import/refusals/Limits.h"
#include "ir/base/ElementTypes.h"
#include "ir/stablehlo/ImportOps.h"

#include "llvm/Support/FormatVariadic.h"

namespace hloc {

/// Keeps every offset and size far from overflowing.
constexpr double kMaxTensorBytes = 0x1p46;

constexpr StringLiteral kSeveral =
    "among devices that the module does not have";
constexpr StringLiteral kCountThem = "state them in its mhlo.num_replicas";
constexpr StringLiteral kVaryingStride = "with a stride that varies";
constexpr StringLiteral kFixStride = "make it a constant";
constexpr StringLiteral kNoHost = "pass the data as an input or an output";
constexpr StringLiteral kSixBits = "on 6-bit floats";
constexpr StringLiteral kWiden = "convert to a wider type first";

constexpr Limit kLimits[] = {
    {"chlo.next_after", kSixBits, kWiden},
    {"stablehlo.all_gather", kSeveral, kCountThem},
    {"stablehlo.all_reduce", kSeveral, kCountThem},
    {"stablehlo.all_to_all", kSeveral, kCountThem},
    {"stablehlo.bitcast_convert", "between a 6-bit float and another width",
     kWiden},
    {"stablehlo.cholesky", "on floats narrower than f32", kWiden},
    {"stablehlo.collective_broadcast", kSeveral, kCountThem},
    {"stablehlo.collective_permute", kSeveral, kCountThem},
    {"stablehlo.collective_reduce", kSeveral, kCountThem},
    {"stablehlo.cross-replica-sum", kSeveral, kCountThem},
    {"stablehlo.dynamic_pad", kVaryingStride, kFixStride},
    {"stablehlo.infeed", "", kNoHost},
    {"stablehlo.outfeed", "", kNoHost},
    {"stablehlo.real_dynamic_slice", kVaryingStride, kFixStride},
    {"stablehlo.recv", "", kNoHost},
    {"stablehlo.reduce_scatter", kSeveral, kCountThem},
    {"stablehlo.remainder", "on complex numbers",
     "the specification gives it no meaning"},
    {"stablehlo.rng_bit_generator", kSixBits, "draw integers instead"},
    {"stablehlo.send", "", kNoHost},
};

const Limit *findLimit(StringRef opName) {
  const Limit *limit = llvm::find_if(
      kLimits, [&](const Limit &row) { return row.op == opName; });
  return limit == std::end(kLimits) ? nullptr : limit;
}

std::string describeUnknown(const Twine &what) {
  return llvm::formatv(
      "{0} is not supported: hloc knows StableHLO up to {1}. If the file is "
      "newer, save it with jaxlib.mlir.dialects.stablehlo."
      "serialize_portable_artifact_str(text, \"{1}\")",
      what, kNewestStablehlo);
}

std::string describeRefusal(Operation *op) {
  if (auto call = dyn_cast<CustomCallOp>(op))
    return llvm::formatv(
        "custom call @{0} is not supported; it can have a "
        "handler if it follows XLA's FFI, with api_version = 4",
        call.getCallTargetName());
  const Limit *limit = findLimit(op->getName().getStringRef());
  if (!limit && op->getName().getDialectNamespace() == "stablehlo" &&
      !op->isRegistered())
    return describeUnknown("op '" + op->getName().getStringRef() + "'");
  if (!limit)
    return llvm::formatv("op '{0}' is not supported", op->getName());
  return llvm::formatv("op '{0}' is not supported{1}{2}; {3}", op->getName(),
                       limit->forms.empty() ? "" : " ", limit->forms,
                       limit->remedy);
}

std::string findTypeProblem(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!isTensorOf(type, "bsufc"))
    return llvm::formatv("values of type {0} are not supported", type);
  if (!tensor.hasStaticShape())
    return llvm::formatv("the sizes of {0} are not known at compile time",
                         type);
  double bytes = double(getElementBytes(tensor.getElementType()));
  for (int64_t size : tensor.getShape())
    bytes *= double(std::max<int64_t>(size, 1));
  if (bytes > kMaxTensorBytes || tensor.getRank() > kMaxTensorRank)
    return llvm::formatv("{0} is too large: a tensor may have 64 TiB and {1} "
                         "dimensions",
                         type, kMaxTensorRank);
  return "";
}

std::string findTypeProblem(Operation *op) {
  for (Type type :
       llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes()))
    if (std::string problem = findTypeProblem(type); !problem.empty())
      return problem;
  return "";
}

bool hasOtherParticipants(Operation *op) {
  auto namesOthers = [&](StringRef name, int64_t limit) {
    auto ids = op->getAttrOfType<DenseIntElementsAttr>(name);
    return ids && (ids.size() > limit || llvm::any_of(ids, [](const APInt &id) {
                     return !id.isZero();
                   }));
  };
  auto count = op->getAttrOfType<IntegerAttr>("split_count");
  auto iota = op->getAttrOfType<OpaqueAttr>("replica_groups");
  return (count && count.getValue().sgt(1)) ||
         (iota && iota.getAttrData().starts_with("[")) ||
         namesOthers("replica_groups", 1) ||
         namesOthers("source_target_pairs", 2);
}

void ProblemList::add(const std::string &problem, Location loc) {
  if (!problem.empty())
    ++problems.try_emplace(StringAttr::get(loc.getContext(), problem), loc, 0)
          .first->second.second;
}

LogicalResult ProblemList::report() const {
  for (auto [problem, where] : problems) {
    InFlightDiagnostic error = emitError(where.first, problem.getValue());
    if (where.second > 1)
      error << " (here and in " << where.second - 1 << " more places)";
  }
  return success(problems.empty());
}

bool isSurelyRefused(Operation *op) {
  const Limit *limit = findLimit(op->getName().getStringRef());
  return limit && limit->forms.empty();
}

} // namespace hloc
