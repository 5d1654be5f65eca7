// The HLO opcodes that are one op of StableHLO or CHLO.

#include "compiler/import/hlo/Instruction.h"

#include "llvm/ADT/StringExtras.h"

namespace hloc::hlo {

using enum Conversion::Kind;

/// The op has the opcode's name, with '_' for '-', and no attributes.
constexpr StringLiteral kPlainOpcodes[] = {"abs",
                                           "add",
                                           "after-all",
                                           "and",
                                           "atan2",
                                           "bitcast-convert",
                                           "cbrt",
                                           "ceil",
                                           "clamp",
                                           "complex",
                                           "convert",
                                           "cosine",
                                           "count-leading-zeros",
                                           "divide",
                                           "dynamic-update-slice",
                                           "exp2",
                                           "exponential",
                                           "exponential-minus-one",
                                           "floor",
                                           "fma",
                                           "imag",
                                           "is-finite",
                                           "log",
                                           "log2",
                                           "log-plus-one",
                                           "logistic",
                                           "maximum",
                                           "minimum",
                                           "multiply",
                                           "negate",
                                           "not",
                                           "or",
                                           "partition-id",
                                           "popcnt",
                                           "power",
                                           "real",
                                           "remainder",
                                           "replica-id",
                                           "reshape",
                                           "round-nearest-afz",
                                           "round-nearest-even",
                                           "rsqrt",
                                           "select",
                                           "shift-left",
                                           "shift-right-arithmetic",
                                           "shift-right-logical",
                                           "sign",
                                           "sine",
                                           "sqrt",
                                           "subtract",
                                           "tan",
                                           "tanh",
                                           "xor"};
constexpr StringLiteral kChloOpcodes[] = {
    "acos", "acosh", "asin", "asinh", "atanh", "cosh", "erf", "mulhi", "sinh"};

namespace {
struct Opcode {
  StringLiteral opcode;
  std::array<Conversion, 4> conversions;
  void (*setOthers)(Instruction &) = nullptr;
  /// The op's full name, where it differs.
  StringRef name;
};
} // namespace

/// Integers have a total order anyway.
static void setOrder(Instruction &in) {
  StringRef order = in.fields.takeText("order", "PARTIAL");
  if (order != "TOTAL" && order != "PARTIAL")
    in.fail("cannot have the order '" + order + "'");
  if (Values inputs = in.getInputs(); order == "TOTAL" && !inputs.empty() &&
                                      isTensorOf(inputs[0].getType(), "f"))
    in.set("compare_type", ComparisonTypeAttr::get(in.source.getContext(),
                                                   ComparisonType::TOTALORDER));
}

static void setCollectiveRoot(Instruction &in) {
  setReplicaGroups(in);
  if (in.fields.takeBool("has_dynamic_root"))
    in.set("has_dynamic_root", in.b.builder.getUnitAttr());
}

/// `{mode=highest}` or `{tolerance={atol=1e-05,rtol=0,ulps=2}}`
static void setAccuracy(Instruction &in) {
  Builder &builder = in.b.builder;
  Scanner text = in.fields.take("result_accuracy");
  Fields given = Fields::readBraced(in.source, text);
  NamedAttrList accuracy;
  accuracy.set("mode", builder.getStringAttr(
                           given.takeText("mode", "tolerance").upper()));
  if (given.has("tolerance")) {
    text = given.take("tolerance");
    given = Fields::readBraced(in.source, text);
  }
  for (StringRef name : {"atol", "rtol", "ulps"})
    if (double value = 0; llvm::to_float(given.takeText(name, "0"), value))
      accuracy.set(name, builder.getF64FloatAttr(value));
    else
      in.fail("needs a number for '" + name + "'");
  in.set("result_accuracy", accuracy.getDictionary(builder.getContext()));
}

constexpr Conversion kBody = {Callee, "to_apply"};
constexpr Conversion kDimension = {OnlyItem, "dimensions", "dimension"};
constexpr Conversion kDimensions = {List, "dimensions"};
constexpr std::array<Conversion, 4> kBatchNorm = {
    {{Float, "epsilon"}, {Int64, "feature_index"}}};

constexpr Opcode kOpcodes[] = {
    {"all-gather",
     {{{OnlyItem, "dimensions", "all_gather_dim"}}},
     setReplicaGroups},
    {"all-reduce", {kBody}, setReplicaGroups},
    {"all-to-all", {}, setAllToAll},
    {"batch-norm-grad", kBatchNorm},
    {"batch-norm-inference", kBatchNorm},
    {"batch-norm-training", kBatchNorm},
    {"broadcast",
     {{{List, "dimensions", "broadcast_dimensions"}}},
     nullptr,
     "stablehlo.broadcast_in_dim"},
    {"cholesky", {{{Bool, "lower"}}}},
    {"collective-broadcast", {}, setCollectiveRoot},
    {"collective-reduce", {kBody}, setCollectiveRoot},
    {"collective-permute", {}, setReplicaGroups},
    {"compare",
     {{{Keyword, "direction", "comparison_direction"},
       {Keyword, "type", "compare_type", "NOTYPE"}}},
     setOrder},
    {"concatenate", {kDimension}},
    {"convolution", {}, setConvolution},
    {"dot", {}, setDot, "stablehlo.dot_general"},
    {"dynamic-slice", {{{List, "dynamic_slice_sizes", "slice_sizes"}}}},
    {"fft", {{{Keyword, "fft_type"}, {List, "fft_length"}}}},
    {"gather",
     {{{List, "slice_sizes"}, {Bool, "indices_are_sorted"}}},
     setGather},
    {"get-dimension-size", {kDimension}},
    {"iota", {{{Int64, "iota_dimension"}}}},
    {"map", {kDimensions, kBody}},
    {"opt-barrier", {}, nullptr, "stablehlo.optimization_barrier"},
    {"pad", {}, setPadding},
    {"ragged-dot", {}, setRaggedDot, "chlo.ragged_dot"},
    {"reduce", {kDimensions, kBody}},
    {"reduce-precision",
     {{{Int32, "exponent_bits"}, {Int32, "mantissa_bits"}}}},
    {"reduce-scatter",
     {{{OnlyItem, "dimensions", "scatter_dimension"}, kBody}},
     setReplicaGroups},
    {"reduce-window", {kBody}, setReduceWindow},
    {"reverse", {kDimensions}},
    {"rng-bit-generator", {{{Keyword, "algorithm", "rng_algorithm"}}}},
    {"scatter",
     {{{Bool, "indices_are_sorted"}, {Bool, "unique_indices"}, kBody}},
     setScatter},
    {"select-and-scatter",
     {{{Callee, "select"}, {Callee, "scatter"}}},
     setSelectAndScatter},
    {"set-dimension-size", {kDimension}},
    {"slice", {}, setSliceRanges},
    {"sort", {{kDimension, {Bool, "is_stable"}, kBody}}},
    {"transpose", {{{List, "dimensions", "permutation"}}}},
    {"triangular-solve",
     {{{Bool, "left_side"},
       {Bool, "lower"},
       {Bool, "unit_diagonal"},
       {Keyword, "transpose_a", "", "NO_TRANSPOSE"}}}},
    {"while", {{{Callee, "condition"}, {Callee, "body"}}}}};

/// Fields that change no result on one device, or only allow a less exact one.
constexpr StringLiteral kHarmless[] = {"algorithm",
                                       "api_version",
                                       "backend_config",
                                       "channel_id",
                                       "constrain_layout",
                                       "control-predecessors",
                                       "cross_program_prefetch_index",
                                       "domain",
                                       "frontend_attributes",
                                       "inferred_dimension",
                                       "is_associative",
                                       "is_composite",
                                       "is_stable",
                                       "kind",
                                       "metadata",
                                       "operand_layout_constraints",
                                       "operand_precision",
                                       "origin",
                                       "original_value",
                                       "output_to_operand_aliasing",
                                       "parameter_replication",
                                       "schedule",
                                       "sharding",
                                       "statistics",
                                       "use_global_device_ids"};

static std::optional<Values> translateKnown(Instruction &in) {
  std::string name = in.opcode.str();
  std::ranges::replace(name, '-', '_');
  if (in.fields.has("result_accuracy"))
    setAccuracy(in);
  if (llvm::is_contained(kPlainOpcodes, in.opcode))
    return in.create("stablehlo." + name, in.getInputs());
  if (llvm::is_contained(kChloOpcodes, in.opcode))
    return in.create("chlo." + name, in.getInputs());
  for (const Opcode &row : kOpcodes) {
    if (row.opcode != in.opcode)
      continue;
    for (const Conversion &conversion : row.conversions)
      if (!conversion.field.empty())
        in.convert(conversion);
    if (row.setOthers)
      row.setOthers(in);
    return in.create(row.name.empty() ? "stablehlo." + name : row.name.str(),
                     in.getInputs());
  }
  return translateIrregular(in);
}

Values translate(Instruction &in) {
  std::optional<Values> values = translateKnown(in);
  // Left for import to list, with whatever else it lacks.
  if (!values)
    return in.create(("xla." + in.opcode).str(), in.getInputs());
  in.fields.checkAllTaken(kHarmless);
  return *values;
}

} // namespace hloc::hlo
