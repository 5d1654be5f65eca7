#include "ir/hloc/Sharding.h"

#include "mlir/IR/DialectImplementation.h"

namespace hloc {

int64_t countPlaces(ArrayRef<Axis> axes) {
  int64_t count = 1;
  for (Axis axis : axes)
    count *= axis.size;
  return count;
}

bool overlaps(ArrayRef<Axis> axes, ArrayRef<Axis> others) {
  return llvm::any_of(axes, [&](Axis axis) {
    return llvm::any_of(others,
                        [&](Axis other) { return axis.overlaps(other); });
  });
}

bool startsWith(ArrayRef<Axis> axes, ArrayRef<Axis> prefix) {
  return axes.take_front(prefix.size()) == prefix;
}

Axes without(ArrayRef<Axis> axes, ArrayRef<Axis> others) {
  return llvm::filter_to_vector<3>(
      axes, [&](Axis axis) { return !overlaps(axis, others); });
}

Axes concat(ArrayRef<Axis> first, ArrayRef<Axis> second) {
  Axes both(first);
  llvm::append_range(both, second);
  return both;
}

Axes listAxes(ArrayRef<Axes> sharding) {
  Axes all;
  for (const Axes &axes : sharding)
    all.append(axes);
  return all;
}

Axes coarsen(ArrayRef<Axis> axes) {
  Axes merged;
  for (Axis axis : axes) {
    if (axis.size == 1)
      continue;
    if (!merged.empty() && merged.back().stride == axis.size * axis.stride)
      axis.size *= merged.pop_back_val().size;
    merged.push_back(axis);
  }
  return merged;
}

/// The size of the highest digit to take from `axis`.
static int64_t findHighDigit(Axis axis, ArrayRef<Axis> others) {
  int64_t top = axis.size * axis.stride, size = axis.size;
  for (Axis other : others)
    for (int64_t end : {other.stride, other.size * other.stride})
      if (end < top && top % end == 0 && end % axis.stride == 0)
        size = std::min(size, top / end);
  int64_t prime = 2;
  while (size % prime != 0)
    ++prime;
  return prime;
}

Axes refine(ArrayRef<Axis> axes, ArrayRef<Axis> others) {
  Axes digits;
  for (Axis axis : axes)
    while (axis.size > 1) {
      int64_t size = findHighDigit(axis, others);
      axis.size /= size;
      digits.push_back({size, axis.size * axis.stride});
    }
  return digits;
}

Shape getShardShape(ArrayRef<int64_t> shape, const Sharding &sharding) {
  Shape shard(shape);
  for (auto [size, axes] : llvm::zip_equal(shard, sharding))
    size = getShardSize(size, axes);
  return shard;
}

Axes readAxes(ArrayRef<int64_t> pairs) {
  Axes axes;
  for (; pairs.size() > 1; pairs = pairs.drop_front(2))
    axes.push_back({pairs[0], pairs[1]});
  return axes;
}

Shape writeAxes(ArrayRef<Axis> axes) {
  Shape pairs;
  for (Axis axis : coarsen(axes))
    pairs.append({axis.size, axis.stride});
  return pairs;
}

Sharding read(ShardingAttr attribute) {
  Sharding sharding(attribute.getRank());
  for (ArrayRef<int64_t> cuts = attribute.getCuts(); !cuts.empty();
       cuts = cuts.drop_front(3))
    sharding[cuts[0]].push_back({cuts[1], cuts[2]});
  return sharding;
}

ShardingAttr write(MLIRContext *context, const Sharding &sharding,
                   ArrayRef<int64_t> open) {
  Shape cuts;
  for (auto [dim, axes] : llvm::enumerate(sharding))
    for (Axis axis : coarsen(axes))
      cuts.append({int64_t(dim), axis.size, axis.stride});
  return ShardingAttr::get(context, std::ssize(sharding), cuts, open);
}

GroupsAttr getGroups(MLIRContext *context, ArrayRef<Axis> axes) {
  return GroupsAttr::get(context, countPlaces(axes), writeAxes(axes), {}, {}, 0,
                         0, 0, 0);
}

GroupsAttr Route::write(MLIRContext *context) const {
  return GroupsAttr::get(context, countPlaces(axes), writeAxes(axes),
                         writeAxes(from), {}, step, shift, begin, end);
}

LogicalResult ShardingAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                   int64_t rank, ArrayRef<int64_t> cuts,
                                   ArrayRef<int64_t>) {
  Axes used;
  for (; !cuts.empty(); cuts = cuts.drop_front(3)) {
    if (cuts.size() < 3 || cuts[0] < 0 || cuts[0] >= rank || cuts[1] < 1 ||
        cuts[2] < 1 || overlaps(used, Axis{cuts[1], cuts[2]}))
      return emitError() << "a sharding needs axes that do not overlap";
    used.push_back({cuts[1], cuts[2]});
  }
  return success();
}

Attribute ShardingAttr::parse(AsmParser &parser, Type) {
  Shape cuts, open;
  int64_t rank = 0;
  auto parseAxis = [&]() -> ParseResult {
    if (succeeded(parser.parseOptionalQuestion())) {
      open.push_back(rank);
      return success();
    }
    cuts.append({rank, 0, 0});
    return failure(parser.parseInteger(cuts.end()[-2]) || parser.parseColon() ||
                   parser.parseInteger(cuts.back()));
  };
  auto parseDimension = [&] {
    ParseResult result =
        parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseAxis);
    ++rank;
    return result;
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater,
                                     parseDimension))
    return nullptr;
  return getChecked([&] { return parser.emitError(parser.getNameLoc()); },
                    parser.getContext(), rank, ArrayRef(cuts), ArrayRef(open));
}

void ShardingAttr::print(AsmPrinter &printer) const {
  printer << "<";
  for (auto [dim, axes] : llvm::enumerate(read(*this))) {
    printer << (dim == 0 ? "[" : ", [");
    llvm::interleaveComma(axes, printer, [&](Axis axis) {
      printer << axis.size << ":" << axis.stride;
    });
    if (llvm::is_contained(getOpen(), int64_t(dim)))
      printer << (axes.empty() ? "?" : ", ?");
    printer << "]";
  }
  printer << ">";
}

} // namespace hloc
