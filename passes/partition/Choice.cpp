#include "passes/partition/Choice.h"
#include "ir/base/Dims.h"
#include "ir/base/ElementTypes.h"
#include "passes/partition/Halos.h"
#include "passes/partition/Reshard.h"

namespace hloc::partition {

/// In the time of one byte over NVLink, an H100 does about this many
/// multiplications, or reads about ten bytes. Reads count for less here, and
/// only settle ties in favour of small shards.
constexpr double kProductsPerByte = 1000, kReadsPerByte = 100;
/// What a tie between two places for one move goes by: the result is left as it
/// had best lie.
constexpr double kLatePenalty = 1.001;
/// Of an op's tensors, so many are tried as the first to have their way.
constexpr size_t kMaxLeaders = 4;

Combination::Combination(RankedTensorType whole, const Sharding &partial,
                         Axes summed, const Sharding &wanted)
    : rest(std::move(summed)), result(partial) {
  for (auto [dim, axes] : llvm::enumerate(result)) {
    if (rest.empty() || !startsWith(wanted[dim], axes))
      continue;
    Axes more(ArrayRef(wanted[dim])
                  .drop_front(axes.size())
                  .take_while([&](Axis axis) {
                    return llvm::is_contained(rest, axis);
                  }));
    if (more.empty() || !isNested(whole.getDimSize(dim), axes, more))
      continue;
    axes.append(more);
    bytes += double(getShardBytes(whole, result) * (countPlaces(more) - 1));
    rest = without(rest, more);
    scatters.emplace_back(more, dim);
  }
  auto count = double(countPlaces(rest));
  bytes += 2 * double(getShardBytes(whole, result)) * (count - 1) / count;
}

static bool hasFactor(const Port &port, unsigned number) {
  return llvm::any_of(port.dims, [&](ArrayRef<unsigned> numbers) {
    return llvm::is_contained(numbers, number);
  });
}

Axes Choice::getSummedAxes() const {
  Axes axes;
  for (auto [number, factor] : llvm::enumerate(rule->factors))
    if (factor.role != Factor::Manual && !hasFactor(rule->ports.back(), number))
      axes.append(split[number]);
  if (!rule->isOrdered)
    llvm::sort(axes, [](Axis a, Axis b) { return a.stride > b.stride; });
  return axes;
}

ArrayRef<Axis> Choice::getShiftedAxes(size_t operand, size_t dim) const {
  ArrayRef<unsigned> numbers = rule->ports[operand].dims[dim];
  if (numbers.empty() || rule->factors[numbers[0]].role != Factor::Shifted)
    return {};
  // The first operand slides along the kernel of a convolution.
  if (operand != 0 && !hasFactor(rule->ports.back(), numbers[0]))
    return {};
  return split[numbers[0]];
}

namespace {
class Chooser {
public:
  Chooser(Operation *op, const Rule &rule, const Surroundings &surroundings,
          Choice &best)
      : op(op), rule(rule), surroundings(surroundings), best(best) {
    for (const Port &port : rule.ports)
      given.push_back(surroundings.get(port.value));
  }

  void run() {
    Split none = llvm::map_to_vector<4>(
        rule.factors, [](const Factor &factor) { return factor.axes; });
    // The result first, and then the operands.
    Shape order = join(dimRange(rule.numOperands, rule.ports.size()),
                       dimRange(0, rule.numOperands));
    for (int64_t leader : ArrayRef(order).take_front(kMaxLeaders)) {
      Split led = follow(none, leader);
      for (int64_t second : ArrayRef(order).take_front(kMaxLeaders)) {
        Split split = follow(led, second);
        consider(split);
        for (int64_t other : order)
          split = follow(split, other);
        consider(split);
      }
    }
    consider(none);
    for (int64_t port : llvm::seq(std::min(rule.numOperands, kMaxLeaders)))
      considerMoves(follow(none, port), port);
  }

private:
  Axes listTaken(const Split &split) const {
    return concat(surroundings.manual, listAxes(split));
  }

  /// Adds to `split` what it can of the port's axes.
  Split follow(Split split, int64_t port) const {
    for (auto [number, axes] :
         llvm::enumerate(rule.project(rule.ports[port], given[port]))) {
      if (rule.factors[number].role == Factor::Manual ||
          !startsWith(axes, split[number]))
        continue;
      split[number].clear();
      split[number] = rule.fit(number, axes, listTaken(split));
    }
    return split;
  }

  /// Axes that the op cannot keep where they are may go to another factor.
  void considerMoves(const Split &split, int64_t port) {
    for (const Axes &axes : given[port]) {
      Axes idle = without(axes, listTaken(split));
      for (auto [number, factor] : llvm::enumerate(rule.factors)) {
        if (idle.empty() || factor.role != Factor::Free)
          continue;
        Split moved = split;
        moved[number] = rule.fit(number, concat(split[number], idle), {});
        consider(moved);
      }
    }
  }

  /// A lower factor of a dimension can be cut only if the higher ones are,
  /// wholly.
  Split trim(Split split) const {
    for (bool hasChanged = true; std::exchange(hasChanged, false);)
      for (const Port &port : rule.ports)
        for (ArrayRef<unsigned> numbers : port.dims) {
          bool isOpen = true;
          for (unsigned number : numbers) {
            if (!isOpen && !split[number].empty()) {
              split[number].clear();
              hasChanged = true;
            }
            isOpen &= countPlaces(split[number]) == rule.factors[number].size;
          }
        }
    return split;
  }

  /// It either takes its halos from its neighbours, or is whole there.
  double chooseOperand(Choice &choice, size_t number) const {
    Value value = rule.ports[number].value;
    Sharding &sharding = choice.shardings[number], whole = sharding;
    auto bytes = double(getShardBytes(typeOf(value), sharding));
    double halos = 0;
    for (auto [dim, size] : llvm::enumerate(shapeOf(value))) {
      ArrayRef<Axis> axes = choice.getShiftedAxes(number, dim);
      if (axes.empty())
        continue;
      int64_t rows = getShardSize(size, axes);
      if (isCumulative(op)) {
        halos += double(countPlaces(axes) - 1) * bytes / double(rows);
        continue;
      }
      auto halo = Halo::find(op, number, int64_t(dim), countPlaces(axes));
      if (!halo)
        return HUGE_VAL;
      halos += halo->countRows(rows).value_or(HUGE_VAL) * bytes / double(rows);
      whole[dim].clear();
    }
    double cost = surroundings.getCost(value, sharding) + halos;
    if (whole != sharding)
      if (double other = surroundings.getCost(value, whole); other < cost) {
        sharding = whole;
        cost = other;
      }
    return cost + bytes / kReadsPerByte;
  }

  void consider(const Split &untrimmed) {
    Choice choice = {&rule, trim(untrimmed), {}, 0};
    if (llvm::is_contained(seen, choice.split))
      return;
    seen.push_back(choice.split);
    for (const Port &port : rule.ports)
      choice.shardings.push_back(rule.apply(port, choice.split));
    for (size_t i = 0; i < rule.numOperands; ++i)
      choice.cost += chooseOperand(choice, i);
    for (size_t i = rule.numOperands; i < rule.ports.size(); ++i) {
      RankedTensorType type = typeOf(rule.ports[i].value);
      Combination sum(type, choice.shardings[i], choice.getSummedAxes(),
                      given[i]);
      choice.cost +=
          sum.bytes +
          kLatePenalty * Reshard(type, sum.result, given[i]).getBytes() +
          double(getShardBytes(type, choice.shardings[i])) / kReadsPerByte;
    }
    if (isa<DotGeneralOp>(op)) {
      double products = 1;
      for (auto [factor, axes] : llvm::zip(rule.factors, choice.split))
        products *= double(getShardSize(factor.size, axes));
      choice.cost += products / kProductsPerByte;
    }
    choice.sumsInPlace =
        !choice.getSummedAxes().empty() &&
        isa<DotGeneralOp, ConvolutionOp>(op) &&
        llvm::all_of(llvm::seq(rule.numOperands), [&](size_t i) {
          return choice.cost != HUGE_VAL &&
                 overlaps(listAxes(given[i]), choice.getSummedAxes()) &&
                 llvm::all_of_zip(choice.shardings[i], given[i], startsWith);
        });
    if (std::pair(!choice.sumsInPlace, choice.cost) <
        std::pair(!best.sumsInPlace, best.cost))
      best = std::move(choice);
  }

  Operation *op;
  const Rule &rule;
  const Surroundings &surroundings;
  Choice &best;
  SmallVector<Sharding, 3> given;
  SmallVector<Split, 4> seen;
};
} // namespace

Choice Choice::make(Operation *op, ArrayRef<Rule> rules,
                    const Surroundings &surroundings) {
  Choice best;
  for (const Rule &rule : rules)
    Chooser(op, rule, surroundings, best).run();
  return best;
}

} // namespace hloc::partition
