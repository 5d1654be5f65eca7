// The attributes of HLO instructions that have a syntax of their own.

#include "compiler/import/hlo/Instruction.h"
#include "compiler/import/sharding/Notation.h"
#include "ir/chlo/Chlo.h"

namespace hloc::hlo {

static void setList(Instruction &in, StringRef name, ArrayRef<int64_t> list) {
  in.set(name, in.b.builder.getDenseI64ArrayAttr(list));
}

static void setInteger(Instruction &in, StringRef name, int64_t value) {
  in.set(name, in.b.builder.getI64IntegerAttr(value));
}

static void setTable(Instruction &in, StringRef name, ArrayRef<int64_t> items,
                     int64_t rows, int64_t columns) {
  auto type = RankedTensorType::get({rows, columns}, in.b.builder.getI64Type());
  in.set(name, DenseElementsAttr::get(type, items));
}

/// `slice={[0:2], [1:9:2]}`
void setSliceRanges(Instruction &in) {
  Scanner scanner = in.fields.take("slice");
  Shape starts, limits, strides;
  scanner.expect("{");
  scanner.readItems("}", [&] {
    scanner.expect("[");
    starts.push_back(scanner.readInteger());
    scanner.expect(":");
    limits.push_back(scanner.readInteger());
    strides.push_back(scanner.accept(":") ? scanner.readInteger() : 1);
    scanner.expect("]");
  });
  setList(in, "start_indices", starts);
  setList(in, "limit_indices", limits);
  setList(in, "strides", strides);
}

/// `1_2x0_-1_3`: for each dimension `width` numbers, of which those after the
/// second may be left out as zero. One list for each place.
static SmallVector<Shape, 3> takeColumns(Fields &fields, StringRef name,
                                         size_t width) {
  SmallVector<Shape, 3> columns(width);
  if (!fields.has(name))
    return columns;
  Scanner scanner = fields.take(name);
  do {
    for (auto [place, column] : llvm::enumerate(columns)) {
      if (place == 1)
        scanner.expect("_");
      column.push_back(place < 2 || scanner.accept("_") ? scanner.readInteger()
                                                        : 0);
    }
  } while (scanner.accept("x"));
  scanner.expectEnd();
  return columns;
}

void setPadding(Instruction &in) {
  SmallVector<Shape, 3> columns = takeColumns(in.fields, "padding", 3);
  setList(in, "edge_padding_low", columns[0]);
  setList(in, "edge_padding_high", columns[1]);
  setList(in, "interior_padding", columns[2]);
}

namespace {
/// What an op calls each part of a window. Empty if it has no use for it.
struct WindowNames {
  StringRef size, baseDilation, windowDilation, reversal;
};
} // namespace

/// `window={size=3x3 stride=2x1 pad=0_1x0_0 lhs_dilate=1x2}`
static void setWindow(Instruction &in, const WindowNames &names) {
  if (!in.fields.has("window")) {
    if (!names.size.empty())
      setList(in, names.size, {});
    return;
  }
  Scanner scanner = in.fields.take("window");
  Fields window = Fields::readBraced(in.source, scanner);
  Shape size = takeColumns(window, "size", 1)[0];
  if (!names.size.empty())
    setList(in, names.size, size);
  for (auto [field, name] :
       {std::pair<StringRef, StringRef>("stride", "window_strides"),
        {"lhs_dilate", names.baseDilation},
        {"rhs_dilate", names.windowDilation}})
    if (window.has(field) && !name.empty())
      setList(in, name, takeColumns(window, field, 1)[0]);
  if (window.has("rhs_reversal") && !names.reversal.empty())
    in.set(names.reversal,
           in.b.builder.getDenseBoolArrayAttr(
               llvm::map_to_vector(takeColumns(window, "rhs_reversal", 1)[0],
                                   [](int64_t flag) { return flag != 0; })));
  if (window.has("pad")) {
    SmallVector<Shape, 3> edges = takeColumns(window, "pad", 2);
    Shape pairs;
    for (auto [low, high] : llvm::zip(edges[0], edges[1]))
      pairs.append({low, high});
    setTable(in, "padding", pairs, edges[0].size(), 2);
  }
  window.checkAllTaken({});
}

void setReduceWindow(Instruction &in) {
  setWindow(in, {"window_dimensions", "base_dilations", "window_dilations"});
}

void setSelectAndScatter(Instruction &in) {
  setWindow(in, {"window_dimensions"});
}

/// Where the two `letters` are in labels such as "b01f", then each digit.
static Shape findLabels(StringRef labels, StringRef letters) {
  Shape dims = {int64_t(labels.find(letters[0])),
                int64_t(labels.find(letters[1]))};
  for (char digit = '0'; digit <= '9' && dims.size() < labels.size(); ++digit)
    dims.push_back(int64_t(labels.find(digit)));
  return dims;
}

/// `dim_labels=b01f_01io->b01f`
void setConvolution(Instruction &in) {
  setWindow(in, {"", "lhs_dilation", "rhs_dilation", "window_reversal"});
  auto [operands, output] = in.fields.take("dim_labels").peek().split("->");
  auto [input, kernel] = operands.split('_');
  in.set("dimension_numbers",
         ConvDimensionsAttr::get(
             in.source.getContext(), findLabels(input, "bf"),
             findLabels(kernel, "io"), findLabels(output, "bf")));
  for (StringRef name : {"feature_group_count", "batch_group_count"})
    setInteger(in, name, in.fields.takeInteger(name, 1));
}

template <typename Numbers, typename... Rest>
static Numbers takeDotNumbers(Instruction &in, Rest... rest) {
  return Numbers::get(
      in.source.getContext(), in.fields.takeList("lhs_batch_dims"),
      in.fields.takeList("rhs_batch_dims"),
      in.fields.takeList("lhs_contracting_dims"),
      in.fields.takeList("rhs_contracting_dims"), in.fields.takeList(rest)...);
}

void setDot(Instruction &in) {
  in.set("dot_dimension_numbers", takeDotNumbers<DotDimensionsAttr>(in));
}

void setRaggedDot(Instruction &in) {
  in.set("ragged_dot_dimension_numbers",
         takeDotNumbers<chlo::RaggedDotDimensionsAttr>(in, "lhs_ragged_dims",
                                                       "rhs_group_dims"));
}

template <typename Numbers, typename... Names>
static Numbers takeIndexing(Instruction &in, Names... names) {
  return Numbers::get(in.source.getContext(), in.fields.takeList(names)...,
                      in.fields.takeInteger("index_vector_dim"));
}

void setGather(Instruction &in) {
  in.set("dimension_numbers",
         takeIndexing<GatherDimensionsAttr>(
             in, "offset_dims", "collapsed_slice_dims", "operand_batching_dims",
             "start_indices_batching_dims", "start_index_map"));
}

void setScatter(Instruction &in) {
  in.set("scatter_dimension_numbers",
         takeIndexing<ScatterDimensionsAttr>(
             in, "update_window_dims", "inserted_window_dims",
             "input_batching_dims", "scatter_indices_batching_dims",
             "scatter_dims_to_operand_dims"));
}

/// `{{0,1},{2,3}}` or `[2,2]<=[4]`. Gives the size of a group.
static int64_t setGroups(Instruction &in) {
  bool hasPairs = in.opcode == "collective-permute";
  StringRef name = hasPairs ? "source_target_pairs" : "replica_groups";
  StringRef text = in.fields.takeText(name, "{}");
  auto keepText = [&](StringRef attribute, StringRef kept) {
    Builder &builder = in.b.builder;
    in.set(attribute, OpaqueAttr::get(builder.getStringAttr("stablehlo"), kept,
                                      builder.getNoneType()));
  };
  if (in.fields.has("channel_id"))
    keepText("channel_handle", "channel_handle<handle = 1, type = 0>");
  if (in.fields.takeBool("use_global_device_ids"))
    in.set("use_global_device_ids", in.b.builder.getUnitAttr());
  Shape ids;
  int64_t rows = 0, columns = hasPairs ? 2 : 0;
  if (text.starts_with("[1,1]<=")) {
    ids = {0};
    rows = columns = 1;
  } else if (auto iota = hasPairs ? std::nullopt : parseIotaGroups(text)) {
    keepText(name, text);
    return countPlaces(iota->first);
  } else if (!text.starts_with("{")) {
    in.fail("has groups that are neither lists nor an iota; save the module as "
            "StableHLO");
  } else if (text != "{}") {
    Scanner scanner(in.source, text.drop_front());
    scanner.readItems("}", [&] {
      Shape group = scanner.readList();
      if (rows++ > 0 && int64_t(group.size()) != columns)
        scanner.fail("the groups must be of one size");
      columns = group.size();
      ids.append(group);
    });
  }
  if (in.source.isGood())
    setTable(in, name, ids, rows, columns);
  return std::max<int64_t>(columns, 1);
}

void setReplicaGroups(Instruction &in) { setGroups(in); }

void setAllToAll(Instruction &in) {
  int64_t count = setGroups(in);
  setInteger(in, "split_count", count);
  Shape dims = in.fields.takeList("dimensions");
  if (dims.empty() && count > 1)
    in.fail("of a tuple is not supported; save the module before XLA has "
            "optimized it");
  for (StringRef name : {"split_dimension", "concat_dimension"})
    setInteger(in, name, dims.empty() ? 0 : dims[0]);
}

} // namespace hloc::hlo
