// Ops whose results have a size that depends on the values of their inputs. Of
// constants it is fixed, so that shapes and axes can be made with them.

#include "compiler/import/tensorflow/ops/Families.h"

namespace hloc::tf {

Size readCount(Call &n, Value scalar, const Size &most, StringRef what) {
  if (product(n.sizesOf(scalar)) != 1) {
    n.fail("{0} must be one integer", what);
    return 0;
  }
  if (std::optional<Sizes> known = n.emitter.findSizes(n.adopt(scalar)))
    return known->front();
  Expr count = n.reshapeTo(scalar, {}).convert(n.builder.getI64Type());
  n.check((count >= 0) & (count <= n.spreadSize(most, count)),
          "needs " + what + " to be from 0 to " + most.toString());
  return n.toSize(count, 0, most);
}

/// The i64 positions at which a vector of booleans is true.
static Value findTrue(Call &n, Value flags) {
  std::optional<Shape> known = n.emitter.findIntegers(n.adopt(flags));
  if (!known)
    return n.findTrue(flags);
  Shape positions = llvm::filter_to_vector<6>(
      llvm::seq(sizeOf(flags)), [&](int64_t i) { return (*known)[i] != 0; });
  return n.makeIntegers(positions, n.builder.getI64Type());
}

static Outputs importWhere(Call &n) {
  Sizes sizes = n.sizesOf(n[0]);
  return n.unravel(findTrue(n, n.reshapeTo(n[0].differs(0), product(sizes))),
                   sizes);
}

static Outputs importListDiff(Call &n) {
  Type index = n.getType("out_idx", kInt32);
  Sizes pairs = joinSizes(n.sizesOf(n[0]), n.sizesOf(n[1]));
  Value kept = findTrue(
      n,
      n.reduceOver(
          Combiner::Min,
          n.broadcastTo(n[0], pairs, 0).differs(n.broadcastTo(n[1], pairs, 1)),
          1));
  return {n.take(n[0], kept, 0), n.convert(kept, index)};
}

static Outputs importDynamicPartition(Call &n) {
  constexpr int64_t kMaxParts = 1 << 16;
  int64_t count = n.getInt("num_partitions");
  HLOC_REQUIRE(count > 0 && count <= kMaxParts && rankOf(n[1]) <= rankOf(n[0]),
               "the partitions do not fit the data");
  n.checkIndices(n[1], count);
  Size length = product(n.sizesOf(n[1]));
  Value data = n.reshapeTo(
      n[0], joinSizes(ArrayRef(length),
                      ArrayRef(n.sizesOf(n[0])).drop_front(rankOf(n[1]))));
  Expr parts = n.reshapeTo(n[1], length);
  Outputs outputs;
  for (int64_t part = 0; part < count; ++part)
    outputs.items.push_back(
        Item::of(n.take(data, findTrue(n, parts.equals(part)), 0)));
  return outputs;
}

static Outputs importUnique(Call &n, bool givesCounts) {
  HLOC_REQUIRE(rankOf(n[0]) == 1 && !isComplex(n[0].getElement()),
               "only a vector of real numbers is supported");
  Type index = n.getType("out_idx", kInt32);
  ArrayBuilder::Firsts firsts = n.findFirsts(n[0]);
  Value values = n.take(n[0], findTrue(n, firsts.isFirst), 0);
  Outputs outputs = {values, n.convert(firsts.number, index)};
  if (givesCounts)
    outputs.items.push_back(Item::of(
        n.scatterRows(Combiner::Add, n.zerosOf(n.sizesOf(values), index),
                      firsts.number, n.splat({}, index, 1))));
  return outputs;
}

/// The later versions take more limits, and give more.
static Outputs importSuppression(Call &n, int version) {
  Type real = n[1].getElement(), i32 = n.builder.getI32Type();
  HLOC_REQUIRE(isFloat(real) && n[0].getElement() == real &&
                   n[2].getElement() == i32,
               "the boxes and the scores must be floats of one type, and their "
               "number int32");
  auto getLimit = [&](size_t input, double otherwise) -> Value {
    return input < n.inputs.size() ? n.convert(n[input], real)
                                   : n.splat({}, real, otherwise);
  };
  ArrayBuilder::Suppression limits = {
      getLimit(3, n.getFloat("iou_threshold", 0.5)), getLimit(4, -HUGE_VAL),
      getLimit(5, 0)};
  n.check((n.wrap(limits.mostOverlap) >= 0) & (n.wrap(limits.mostOverlap) <= 1),
          "needs an iou_threshold from 0 to 1");
  Size count = n.sizesOf(n[1])[0];
  std::optional<Sizes> given = n.emitter.findSizes(n[2]);
  Value boxes = n.conform(n[0], {count, 4});
  if (n.hasFailed())
    return {};
  auto [indices, scores] = n.suppressBoxes(
      boxes, n[1], given ? given->front() : n.toSize(n[2], 0, count), limits);
  Size found = n.sizesOf(indices)[0];
  if (n.getBool("pad_to_max_output_size")) {
    HLOC_REQUIRE(given, "the size to pad to must be known at compile time");
    for (Value *list : {&indices, &scores})
      *list = n.padBy(*list, n.zeros({}, elementOf(*list)), Size(),
                      given->front().max(0) - found, 0);
  }
  if (version < 4)
    return indices;
  Value valid = n.makeSize(found, i32);
  return version == 4 ? Outputs{indices, valid}
                      : Outputs{indices, scores, valid};
}

constexpr OpRow kRows[] = {
    {"Where", "~t", importWhere},
    {"ListDiff", "~11", importListDiff, "out idx"},
    {"DynamicPartition", "~tx", importDynamicPartition},
    {"Unique", "~1", with<importUnique, /*givesCounts=*/false>, "y idx"},
    {"UniqueV2", "~t_", with<importUnique, /*givesCounts=*/false>, "y idx"},
    {"UniqueWithCounts", "~1", with<importUnique, /*givesCounts=*/true>,
     "y idx count"},
    {"UniqueWithCountsV2", "~t_", with<importUnique, /*givesCounts=*/true>,
     "y idx count"},
    {"NonMaxSuppression", "~210", with<importSuppression, 1>},
    {"NonMaxSuppressionV2", "~2100", with<importSuppression, 2>},
    {"NonMaxSuppressionV3", "~21000", with<importSuppression, 3>},
    {"NonMaxSuppressionV4", "~21000", with<importSuppression, 4>,
     "selected_indices valid_outputs"},
    {"NonMaxSuppressionV5", "~210000", with<importSuppression, 5>,
     "selected_indices selected_scores valid_outputs"}};

ArrayRef<OpRow> getSelectionOps() { return kRows; }

} // namespace hloc::tf
