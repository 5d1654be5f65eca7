// The fields of a serialized instruction, as the attributes of HLO text. One
// at its default is left out, unless the opcode must have it.

#include "compiler/import/hlo/ProtoText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

namespace hloc::hlo {

using Integers = google::protobuf::RepeatedField<int64_t>;

/// "b01f": the two `letters`, and a digit for each spatial dimension.
static std::string spellLabels(StringRef letters, int64_t first, int64_t second,
                               const Integers &spatial) {
  std::string labels(spatial.size() + 2, '?');
  auto put = [&](size_t dim, char label) {
    if (dim < labels.size())
      labels[dim] = label;
  };
  put(first, letters[0]);
  put(second, letters[1]);
  for (int digit = 0; digit < std::min(spatial.size(), 10); ++digit)
    put(spatial[digit], char('0' + digit));
  return labels;
}

/// "<=[4,2]T(1,0)"
template <typename Message>
static void spellIota(const Message &message, raw_ostream &out) {
  out << "<=[" << llvm::interleaved(message.iota_reshape_dims(), ",") << "]";
  if (message.iota_transpose_perm_size() > 1)
    out << "T(" << llvm::interleaved(message.iota_transpose_perm(), ",") << ")";
}

static void spellSharding(const wire::Sharding &sharding, raw_ostream &out) {
  auto spellKind = [&](int kind) {
    out << toName(StringRef(wire::Sharding::Kind_Name(kind)).lower());
  };
  out << "{";
  if (sharding.type() == wire::Sharding::TUPLE) {
    llvm::interleaveComma(sharding.tuple_shardings(), out,
                          [&](const auto &each) { spellSharding(each, out); });
  } else if (sharding.type() != wire::Sharding::OTHER) {
    spellKind(sharding.type());
    if (sharding.type() == wire::Sharding::MAXIMAL)
      out << " device=";
  } else {
    out << "devices=["
        << llvm::interleaved(sharding.tile_assignment_dimensions(), ",") << "]";
    if (sharding.tile_assignment_devices().empty())
      spellIota(sharding, out);
  }
  out << llvm::interleaved(sharding.tile_assignment_devices(), ",");
  if (sharding.replicate_on_last_tile_dim())
    out << " last_tile_dim_replicate";
  if (!sharding.last_tile_dims().empty()) {
    llvm::interleaveComma(sharding.last_tile_dims(), out << " last_tile_dims={",
                          spellKind);
    out << "}";
  }
  out << "}";
}

void spellShardyAttributes(const wire::Attributes &attributes,
                           raw_ostream &out) {
  SmallVector<std::string> kept;
  for (const wire::Attributes::Entry &entry : attributes.map())
    if (StringRef(entry.key()).starts_with("xla.sdy."))
      kept.push_back(toName(entry.key()) + "=" + quote(entry.value()));
  if (!kept.empty())
    out << ", frontend_attributes={" << llvm::join(kept, ",") << "}";
}

namespace {
class FieldSpeller {
public:
  FieldSpeller(const wire::Instruction &in, raw_ostream &out)
      : in(in), opcode(in.opcode()), out(out) {}

  void spellAll() {
    spellMovement();
    spellIndexing();
    spellArithmetic();
    spellWindow();
    spellProducts();
    spellGroups();
    if (in.has_sharding())
      spellSharding(in.sharding(), field("sharding"));
    spellShardyAttributes(in.frontend_attributes(), out);
    if (opcode == "custom-call")
      spellCustomCall();
    spellUnsupported();
  }

private:
  raw_ostream &field(const Twine &name) { return out << ", " << name << "="; }
  void flag(StringRef name, bool value) {
    if (value)
      field(name) << "true";
  }
  void list(StringRef name, const Integers &items) {
    if (!items.empty())
      field(name) << brace(items);
  }
  template <typename Range, typename Spell>
  void braceEach(StringRef name, const Range &items, Spell spellItem) {
    field(name) << "{";
    llvm::interleaveComma(items, out, spellItem);
    out << "}";
  }

  void spellMovement() {
    // A reshape's dimension is the one whose size was inferred.
    if (opcode == "iota" && in.dimensions_size() == 1)
      field("iota_dimension") << in.dimensions(0);
    else if (opcode != "reshape")
      list("dimensions", in.dimensions());
    if (opcode == "get-tuple-element")
      field("index") << in.tuple_index();
    if (opcode == "slice")
      braceEach("slice", in.slice_dimensions(), [&](const auto &range) {
        out << "[" << range.start() << ":" << range.limit() << ":"
            << range.stride() << "]";
      });
    list("dynamic_slice_sizes", in.dynamic_slice_sizes());
    if (!in.padding_config().dimensions().empty())
      llvm::interleave(
          in.padding_config().dimensions(), field("padding"),
          [&](const wire::Padding::Axis &axis) {
            out << axis.edge_padding_low() << "_" << axis.edge_padding_high()
                << "_" << axis.interior_padding();
          },
          "x");
    flag("is_stable", in.is_stable());
    if (opcode == "topk") {
      field("k") << in.k();
      field("largest") << llvm::toStringRef(in.largest());
    }
    if (opcode == "scan")
      field("num_carries") << in.num_carries();
    flag("is_reverse", in.is_reverse());
  }

  void spellIndexing() {
    if (opcode == "gather") {
      const wire::Gather &dims = in.gather_dimension_numbers();
      list("offset_dims", dims.offset_dims());
      list("collapsed_slice_dims", dims.collapsed_slice_dims());
      list("start_index_map", dims.start_index_map());
      list("operand_batching_dims", dims.operand_batching_dims());
      list("start_indices_batching_dims", dims.start_indices_batching_dims());
      field("index_vector_dim") << dims.index_vector_dim();
      list("slice_sizes", in.gather_slice_sizes());
    } else if (opcode == "scatter") {
      const wire::Scatter &dims = in.scatter_dimension_numbers();
      list("update_window_dims", dims.update_window_dims());
      list("inserted_window_dims", dims.inserted_window_dims());
      list("scatter_dims_to_operand_dims", dims.scatter_dims_to_operand_dims());
      list("input_batching_dims", dims.input_batching_dims());
      list("scatter_indices_batching_dims",
           dims.scatter_indices_batching_dims());
      field("index_vector_dim") << dims.index_vector_dim();
    }
    flag("indices_are_sorted", in.indices_are_sorted());
    flag("unique_indices", in.unique_indices());
  }

  void spellArithmetic() {
    auto exact = [](double value) { return llvm::format("%.17g", value); };
    if (opcode == "compare") {
      field("direction") << toName(in.comparison_direction());
      // The other types follow from that of the operands.
      if (in.comparison_type() == "TOTALORDER")
        field("type") << "TOTALORDER";
      if (!in.comparison_order().empty())
        field("order") << toName(in.comparison_order());
    } else if (opcode == "reduce-precision") {
      field("exponent_bits") << in.exponent_bits();
      field("mantissa_bits") << in.mantissa_bits();
    } else if (opcode.starts_with("batch-norm")) {
      field("epsilon") << exact(in.epsilon());
      field("feature_index") << in.feature_index();
    } else if (opcode == "fft") {
      field("fft_type") << toName(
          wire::Instruction::Transform_Name(in.fft_type()));
      list("fft_length", in.fft_length());
    } else if (opcode == "rng") {
      field("distribution") << toName(
          StringRef(wire::Instruction::Law_Name(in.distribution())).lower());
    } else if (opcode == "rng-bit-generator") {
      field("algorithm") << toName(
          StringRef(wire::Instruction::Generator_Name(in.rng_algorithm()))
              .lower());
    }
    const wire::Accuracy &accuracy = in.result_accuracy();
    if (accuracy.has_tolerance())
      field("result_accuracy")
          << "{tolerance={atol=" << exact(accuracy.tolerance().atol())
          << ",rtol=" << exact(accuracy.tolerance().rtol())
          << ",ulps=" << accuracy.tolerance().ulps() << "}}";
    else if (accuracy.mode() != wire::Accuracy::DEFAULT)
      field("result_accuracy")
          << "{mode=" << toName(wire::Accuracy::Mode_Name(accuracy.mode()))
          << "}";
  }

  void spellWindow() {
    using Axis = wire::Window::Axis;
    const auto &axes = in.window().dimensions();
    if (axes.empty())
      return;
    auto part = [&](StringRef name, auto get, int64_t usual) {
      auto values = llvm::map_to_vector(
          axes, [&](const Axis &axis) { return int64_t((axis.*get)()); });
      if (llvm::count(values, usual) != axes.size())
        out << " " << name << "=" << llvm::interleaved(values, "x");
    };
    field("window") << "{";
    if (llvm::any_of(axes, [](const Axis &axis) {
          return axis.padding_low() != 0 || axis.padding_high() != 0;
        }))
      llvm::interleave(
          axes, out << "pad=",
          [&](const Axis &axis) {
            out << axis.padding_low() << "_" << axis.padding_high();
          },
          "x");
    part("size", &Axis::size, -1);
    part("stride", &Axis::stride, 1);
    part("lhs_dilate", &Axis::base_dilation, 1);
    part("rhs_dilate", &Axis::window_dilation, 1);
    part("rhs_reversal", &Axis::window_reversal, 0);
    out << "}";
  }

  void spellProducts() {
    const wire::RaggedDot &ragged = in.ragged_dot_dimension_numbers();
    const wire::Dot &dot = opcode == "ragged-dot"
                               ? ragged.dot_dimension_numbers()
                               : in.dot_dimension_numbers();
    list("lhs_batch_dims", dot.lhs_batch_dimensions());
    list("rhs_batch_dims", dot.rhs_batch_dimensions());
    list("lhs_contracting_dims", dot.lhs_contracting_dimensions());
    list("rhs_contracting_dims", dot.rhs_contracting_dimensions());
    list("lhs_ragged_dims", ragged.lhs_ragged_dimensions());
    list("rhs_group_dims", ragged.rhs_group_dimensions());
    if (opcode == "convolution") {
      const wire::Convolution &dims = in.convolution_dimension_numbers();
      field("dim_labels") << spellLabels("bf", dims.input_batch_dimension(),
                                         dims.input_feature_dimension(),
                                         dims.input_spatial_dimensions())
                          << "_"
                          << spellLabels("io",
                                         dims.kernel_input_feature_dimension(),
                                         dims.kernel_output_feature_dimension(),
                                         dims.kernel_spatial_dimensions())
                          << "->"
                          << spellLabels("bf", dims.output_batch_dimension(),
                                         dims.output_feature_dimension(),
                                         dims.output_spatial_dimensions());
      field("feature_group_count")
          << std::max<int64_t>(in.feature_group_count(), 1);
      field("batch_group_count")
          << std::max<int64_t>(in.batch_group_count(), 1);
    } else if (opcode == "triangular-solve") {
      const wire::Solve &options = in.triangular_solve_options();
      flag("left_side", options.left_side());
      flag("lower", options.lower());
      flag("unit_diagonal", options.unit_diagonal());
      field("transpose_a") << toName(
          wire::Solve::Operation_Name(options.transpose_a()));
    }
    flag("lower", in.cholesky_options().lower());
  }

  void spellGroups() {
    const auto &groups = in.has_collective_device_list()
                             ? in.collective_device_list().replica_groups()
                             : in.replica_groups();
    const wire::GroupTable &table = in.iota_collective_device_list();
    if (in.has_iota_collective_device_list())
      spellIota(table, field("replica_groups")
                           << "[" << table.num_replica_groups() << ","
                           << table.num_devices_per_group() << "]");
    else if (llvm::any_of(in.mesh_axes_replica_group_list().mesh().axes(),
                          [](const auto &axis) { return axis.size() != 1; }))
      field("replica_groups") << "mesh";
    else if (!groups.empty())
      braceEach("replica_groups", groups,
                [&](const auto &group) { out << brace(group.replica_ids()); });
    if (!in.source_target_pairs().empty())
      braceEach("source_target_pairs", in.source_target_pairs(),
                [&](const auto &pair) {
                  out << "{" << pair.source() << "," << pair.target() << "}";
                });
    flag("has_dynamic_root", in.has_dynamic_root());
    if (in.channel_id() != 0)
      field("channel_id") << in.channel_id();
    flag("use_global_device_ids", in.use_global_device_ids());
  }

  void spellCustomCall() {
    field("custom_call_target") << quote(in.custom_call_target());
    flag("custom_call_has_side_effect", in.custom_call_has_side_effect());
    if (in.custom_call_api_version() > wire::Instruction::API_VERSION_ORIGINAL)
      field("api_version") << toName(
          wire::Instruction::Api_Name(in.custom_call_api_version()));
    if (in.constrain_layout())
      braceEach("operand_layout_constraints", in.operand_shapes_with_layout(),
                [&](const wire::Shape &shape) { out << spell(shape); });
    if (!in.output_operand_aliasing().empty())
      braceEach("output_to_operand_aliasing", in.output_operand_aliasing(),
                [&](const auto &alias) {
                  out << brace(alias.output_shape_index()) << ":("
                      << alias.operand_index() << ","
                      << brace(alias.operand_shape_index()) << ")";
                });
  }

  /// The reader refuses these by name.
  void spellUnsupported() {
    auto isSet = [](const wire::Instruction::Sides &sides) {
      return sides.has_lhs() || sides.has_rhs();
    };
    flag("sparsity_config", isSet(in.sparsity_config()));
    flag("block_scaling_config", isSet(in.block_scaling_config()));
    const auto &unknown =
        wire::Instruction::GetReflection()->GetUnknownFields(in);
    for (int i = 0; i < unknown.field_count(); ++i) {
      // XLA writes some messages even when they are empty.
      const google::protobuf::UnknownField &each = unknown.field(i);
      flag("field_" + llvm::itostr(each.number()),
           each.type() !=
                   google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED ||
               !each.length_delimited().empty());
    }
  }

  const wire::Instruction &in;
  StringRef opcode;
  raw_ostream &out;
};
} // namespace

void spellFields(const wire::Instruction &in, raw_ostream &out) {
  FieldSpeller(in, out).spellAll();
}

} // namespace hloc::hlo
