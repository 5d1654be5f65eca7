// An op's attributes are stored in a fixed order, mostly that of their names,
// as one number each, with nothing to say which they are. Releases have only
// ever added some, so their count tells which release wrote them.

#include "compiler/import/vhlo/Properties.h"

#include "llvm/ADT/StringExtras.h"

namespace hloc::vhlo {

namespace {
struct Properties {
  /// Without their dialects. A final '*' stands for any ending.
  StringLiteral ops;
  /// A '?' marks one that may be absent. Each '+' before a name is a release
  /// that came before it was added.
  StringLiteral names;
};
} // namespace

/// The first row that has the op decides.
constexpr Properties kProperties[] = {
    {"func", "?arg_attrs function_type +?no_inline ?res_attrs sym_name "
             "?sym_visibility ++?dlti"},
    {"call", "++?arg_attrs callee +?no_inline ++?res_attrs"},
    {"composite", "?composite_attributes decomposition name ?version"},
    {"custom_call",
     "?api_version ?backend_config call_target_name ?called_computations "
     "?has_side_effect ?operand_layouts ?output_operand_aliases "
     "?result_layouts +?result_tilings"},

    {"constant constant_like", "value"},
    {"const_shape", "shape"},
    {"cbrt cosine exp2 exponential exponential_minus_one log log2 log_plus_one "
     "logistic rsqrt sine sqrt tan tanh",
     "?result_accuracy"},
    {"compare", "?compare_type comparison_direction"},
    {"iota dynamic_iota", "iota_dimension"},
    {"reduce_precision", "exponent_bits mantissa_bits"},
    {"rng", "rng_distribution"},
    {"rng_bit_generator", "rng_algorithm"},

    {"broadcast", "broadcast_sizes"},
    {"broadcast_in_dim", "broadcast_dimensions"},
    {"broadcast_compare",
     "?broadcast_dimensions ?compare_type comparison_direction"},
    {"broadcast_*", "?broadcast_dimensions"},
    {"dynamic_broadcast_in_dim", "broadcast_dimensions "
                                 "?known_expanding_dimensions "
                                 "?known_nonexpanding_dimensions"},
    {"concatenate get_dimension_size set_dimension_size", "dimension"},
    {"map reduce reverse", "dimensions"},
    {"get_tuple_element", "index"},
    {"pad", "edge_padding_high edge_padding_low interior_padding"},
    {"slice", "limit_indices start_indices strides"},
    {"dynamic_slice", "slice_sizes"},
    {"transpose", "permutation"},
    {"torch_index_select", "batch_dims dim"},
    {"gather", "dimension_numbers ?indices_are_sorted slice_sizes"},
    {"dynamic_gather", "dimension_numbers ?indices_are_sorted"},
    {"scatter",
     "?indices_are_sorted scatter_dimension_numbers ?unique_indices"},
    {"sort", "?dimension ?is_stable"},
    {"top_k", "+?is_stable k"},
    {"scan", "dimension ?is_associative ?is_reverse ?scan_dim_size"},

    {"batch_norm_*", "epsilon feature_index"},
    {"cholesky", "?lower"},
    {"triangular_solve", "left_side lower transpose_a unit_diagonal"},
    {"fft", "fft_length fft_type"},
    {"einsum unary_einsum", "einsum_config"},
    {"dot", "?precision_config"},
    {"dot_general", "+?algorithm ++?block_scaling_config dot_dimension_numbers "
                    "?precision_config ++?sparsity_config"},
    {"ragged_dot", "?precision_config ragged_dot_dimension_numbers"},
    {"convolution",
     "batch_group_count dimension_numbers feature_group_count ?lhs_dilation "
     "?padding ?precision_config ?rhs_dilation ?window_reversal "
     "?window_strides"},
    {"dynamic_conv",
     "batch_group_count dimension_numbers feature_group_count ?lhs_dilation "
     "?precision_config ?rhs_dilation ?window_reversal ?window_strides"},
    {"reduce_window", "?base_dilations ?padding ?window_dilations "
                      "window_dimensions ?window_strides"},
    {"select_and_scatter", "?padding ?window_dimensions ?window_strides"},

    {"mesh", "mesh sym_name"},
    {"manual_computation", "in_shardings manual_axes out_shardings"},
    {"reshard sharding_constraint", "sharding"},
    {"all_gather",
     "all_gather_dim ?channel_handle replica_groups ?use_global_device_ids"},
    {"all_reduce", "?channel_handle replica_groups ?use_global_device_ids"},
    {"all_to_all", "?channel_handle concat_dimension replica_groups "
                   "split_count split_dimension"},
    {"reduce_scatter",
     "?channel_handle replica_groups scatter_dimension ?use_global_device_ids"},
    {"collective_broadcast",
     "?channel_handle +?has_dynamic_root replica_groups"},
    {"collective_reduce",
     "?channel_handle ?has_dynamic_root replica_groups ?use_global_device_ids"},
    {"collective_permute", "?channel_handle source_target_pairs"},
    {"cross-replica-sum", "replica_groups"},
    {"recv send", "channel_handle ?is_host_transfer +?source_target_pairs"},
    {"infeed", "?infeed_config ?layout"},
    {"outfeed", "?outfeed_config"}};

static const Properties *findRow(StringRef op) {
  for (const Properties &row : kProperties)
    for (StringRef name : llvm::split(row.ops, ' '))
      if (name.consume_back("*") ? op.starts_with(name) : op == name)
        return &row;
  return nullptr;
}

/// Those of the release that had `count`. Empty if none did.
static SmallVector<StringRef> findNames(const Properties &row, size_t count) {
  for (size_t release = 0; release < 3; ++release) {
    SmallVector<StringRef> names;
    for (StringRef name : llvm::split(row.names, ' '))
      if (name.count('+') <= release)
        names.push_back(name.ltrim('+'));
    if (names.size() == count)
      return names;
  }
  return {};
}

/// Two sizes. Where many are zero, only the others are stored, each with its
/// place in its low bits.
static DenseI32ArrayAttr readSegments(Cursor &stored, MLIRContext *context) {
  constexpr uint64_t kMaxPlaceBits = 8;
  int32_t sizes[2] = {};
  auto [count, isSparse] = stored.readFlagged();
  uint64_t bits = isSparse && count > 0 ? stored.readNumber() : 0;
  for (uint64_t i = 0; i < count && stored.isGood(); ++i) {
    uint64_t number = stored.readNumber();
    uint64_t place =
        isSparse ? number % (1 << std::min(bits, kMaxPlaceBits)) : i;
    if (place >= std::size(sizes) || bits > kMaxPlaceBits)
      stored.fail("an op's operands are miscounted");
    else
      sizes[place] = int32_t(number >> bits);
  }
  return DenseI32ArrayAttr::get(context, sizes);
}

void readProperties(Cursor stored, OpName op, Decoder &decoder,
                    NamedAttrList &attributes) {
  constexpr size_t kScanAttributes = 4;
  bool isScan = op.name == "scan";
  size_t count = 0;
  for (Cursor rest = stored; rest.hasMore(); rest.readNumber())
    ++count;
  const Properties *row = findRow(op.name);
  SmallVector<StringRef> names;
  if (row)
    names = findNames(*row, isScan ? kScanAttributes : count);
  if (names.empty())
    stored.failOnUnknown("op '" + op.dialect + "." + op.name + "' with " +
                         Twine(count) + " attributes");
  for (StringRef name : names) {
    auto [index, isPresent] = name.consume_front("?")
                                  ? stored.readFlagged()
                                  : std::pair(stored.readNumber(), true);
    if (Attribute value =
            isPresent ? decoder.getAttribute(stored, index) : nullptr)
      attributes.set(name, value);
  }
  if (isScan)
    for (StringRef name : {"operandSegmentSizes", "resultSegmentSizes"})
      attributes.set(name, readSegments(stored, decoder.getContext()));
}

} // namespace hloc::vhlo
