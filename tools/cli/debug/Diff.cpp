#include "tools/cli/debug/Diff.h"

#include "support/QuoteJson.h"
#include "tools/cli/debug/Rounding.h"

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

#include <deque>
#include <map>
#include <set>

namespace hloc::cli {
namespace {

using runtime::Json;

constexpr size_t kMaxPartingsShown = 5;
/// A loop may hand a value from slot to slot before it is used.
constexpr size_t kTripsKept = 3;

std::string getKey(const Record &record) {
  return concat(spellMoment(record), " ", record.getDebugOp(), " ",
                record.fields["occurrence"].text, " ",
                record.fields["name"].text);
}

std::string locate(const Record &record) {
  std::string origin = spellOrigin(record);
  return concat("'", spellTensorName(record.fields), "' (", origin,
                origin.empty() ? "" : ", ", spellMoment(record), ")");
}

struct Parting;

struct Judged : RecordPair {
  /// What its difference comes from, if an op or an input is to blame.
  Parting *parting = nullptr;
  /// Else where rounding errors first grew past the tolerance.
  const Judged *grownAt = nullptr;
};

/// A tensor that differs by more than its operands and rounding explain.
struct Parting {
  const Judged *first;
  /// Otherwise it may only have passed on a difference.
  bool hasOperands;
  size_t count = 0;
  std::set<std::string> outputs;
};

/// Goes through the records in the order in which they were made.
class Comparison {
public:
  Comparison(const Dump &ours, const Dump &theirs, const Options &options)
      : ours(ours), theirs(theirs), options(options) {}

  absl::Status run() {
    std::map<std::string, std::deque<const Record *>> partners;
    for (const Record &record : theirs.records)
      partners[getKey(record)].push_back(&record);
    std::set<const Record *> paired;
    for (const Record &record : ours.records) {
      std::deque<const Record *> &candidates = partners[getKey(record)];
      if (candidates.empty()) {
        remember(judged.emplace_back(
            Judged{{&record, nullptr, Difference::total()}}));
        continue;
      }
      const Record &partner = *candidates.front();
      candidates.pop_front();
      paired.insert({&record, &partner});
      HLOC_RETURN_IF_ERROR(compare(record, partner));
    }
    if (numCompared == 0)
      return fault("'", ours.folder, "' and '", theirs.folder,
                   "' have no record in common; watch the same tensors in "
                   "both runs");
    for (const Dump *dump : {&ours, &theirs})
      for (const Record &record : dump->records)
        if (!paired.contains(&record) && isChosen(record, options))
          unpaired.emplace_back(&record, dump);
    return absl::OkStatus();
  }

  std::string toJson() const {
    auto quote = [](std::string *out, const std::string &name) {
      out->append(quoteJson(name));
    };
    auto describe = [&](const Parting &parting) {
      const std::string &line = parting.first->ours->line;
      return concat(line.substr(0, line.size() - 1), ", \"difference\": ",
                    quoteJson(parting.first->difference.how),
                    ", \"times\": ", parting.count, ", \"reached\": [",
                    absl::StrJoin(parting.outputs, ", ", quote), "]}");
    };
    std::vector<std::string> ranked;
    for (const Parting *parting : rank())
      ranked.push_back(describe(*parting));
    return concat(
        "{\"outputs_agree\": ",
        outputs.empty()        ? "null"
        : wrongOutputs.empty() ? "true"
                               : "false",
        ", \"differing_outputs\": [", absl::StrJoin(wrongOutputs, ", ", quote),
        "], \"rounded_outputs\": [", absl::StrJoin(roundedOutputs, ", ", quote),
        "], \"partings\": [", absl::StrJoin(ranked, ", "),
        "], \"first_difference\": ",
        partings.empty() ? "null" : describe(partings.front()),
        ", \"first_inexact\": ", inexact ? inexact->line : "null",
        ", \"compared\": ", numCompared, ", \"unpaired\": ", unpaired.size(),
        "}\n");
  }

  std::string toText() const {
    std::string text = describeOutputs();
    std::vector<const Parting *> ranked = rank();
    for (size_t i = 0; i < std::min(ranked.size(), kMaxPartingsShown); ++i)
      text += (i ? "they also part at " : "the runs part at ") +
              describeParting(*ranked[i]);
    if (ranked.size() > kMaxPartingsShown)
      text += concat("and at ", ranked.size() - kMaxPartingsShown,
                     " more tensors, which --json lists\n");
    if (ranked.empty())
      text += concat(
          "the runs agree in all ", numCompared, " records that both have",
          !inexact     ? ", bit for bit"
          : numRounded ? concat(", ", numRounded, " of them but for rounding")
                       : "",
          "\n");
    if (inexact && ranked.empty())
      text += concat("they first differ within the tolerance at ",
                     locate(*inexact), "\n");
    if (!unpaired.empty())
      text += concat(unpaired.size(), " records have no partner, such as ",
                     locate(*unpaired[0].first), ", which only '",
                     unpaired[0].second->folder, "' has\n");
    return text;
  }

private:
  std::string describeOutputs() const {
    if (outputs.empty())
      return "no output is among the records; watch '*' to compare those too\n";
    if (!wrongOutputs.empty())
      return concat(
          "the outputs differ, ", wrongOutputs.size(), " of ", outputs.size(),
          ": ",
          spellNames(std::vector(wrongOutputs.begin(), wrongOutputs.end())),
          "\n");
    if (roundedOutputs.empty())
      return concat("the outputs agree, ", outputs.size(), " of ",
                    outputs.size(), "\n");
    const Judged *start = mostRounded->grownAt;
    return concat(
        "the outputs agree but for rounding, which has grown past the "
        "tolerance in ",
        roundedOutputs.size(), " of ", outputs.size(), "\n  most in ",
        spellNames(getTexts(getGraph(*mostRounded)["outputs"])), ", by ",
        absl::StrFormat("%.2g", mostRounded->difference.gap),
        start ? "; it grew at " + locate(*start->ours) : "", "\n");
  }

  static std::string describeParting(const Parting &parting) {
    const Record &record = *parting.first->ours;
    size_t count = parting.outputs.size();
    std::string text =
        concat(locate(record), "\n  ", spell(record.fields["op"]), ": ",
               parting.first->difference.how, "\n");
    if (count != 0)
      text += concat("  that reaches ", count, " output", count == 1 ? "" : "s",
                     "\n");
    if (!parting.hasOperands)
      text += "  its operands were not recorded, so they may be the cause\n";
    return text;
  }

  /// Those that reach an output first, and the largest of them. Without their
  /// operands, the earliest is the best guess.
  std::vector<const Parting *> rank() const {
    std::vector<const Parting *> ranked;
    for (const Parting &parting : partings)
      ranked.push_back(&parting);
    bool isSure = std::ranges::all_of(partings, &Parting::hasOperands);
    std::ranges::stable_sort(ranked, std::greater(), [&](const Parting *each) {
      return std::pair(isSure && !each->outputs.empty(),
                       isSure ? each->first->difference.relative : 0);
    });
    return ranked;
  }

  /// Only newer dumps say how their tensors are connected.
  static const Json &getGraph(const Judged &pair) {
    bool isOurs = !pair.theirs || pair.ours->fields["id"].getInteger();
    return (isOurs ? pair.ours : pair.theirs)->fields;
  }

  using Latest = std::array<const Judged *, kTripsKept>;
  Latest &getLatest(const Record &reader, const Json &id) {
    return latest[concat(reader.fields["run"].text, " ",
                         reader.fields["shard"].text, " ", reader.getDebugOp(),
                         " ", id.text)];
  }

  void remember(const Judged &pair) {
    Latest &last = getLatest(*pair.ours, getGraph(pair)["id"]);
    std::shift_right(last.begin(), last.end(), 1);
    last[0] = &pair;
  }

  std::map<double, const Judged *> &getResultsLike(const Record &record) {
    return results[record.getDebugOp() + spellTensorType(record.fields)];
  }

  /// The earlier output that `input` may be, as state is. The plain program
  /// wrote that and the probed one recorded it, so their errors are only alike.
  const Judged *findEarlierResult(const Judged &input) {
    constexpr double kAlike = 64;
    std::map<double, const Judged *> &byGap = getResultsLike(*input.ours);
    double gap = input.difference.gap;
    auto nearest = byGap.lower_bound(gap);
    if (nearest != byGap.end() && nearest->first <= gap * kAlike)
      return nearest->second;
    if (nearest != byGap.begin() && std::prev(nearest)->first * kAlike >= gap)
      return std::prev(nearest)->second;
    return nullptr;
  }

  /// Also gives `pair` the origins of its operands' differences.
  std::vector<Operand> findOperands(Judged &pair, bool &hasAll) {
    const Json &graph = getGraph(pair);
    hasAll = graph["origin"].text == "input" || !graph["sources"].items.empty();
    std::vector<Operand> operands;
    double worst = -1;
    bool isCarried = graph["carried"].text == "true";
    for (const Json &ids : graph["sources"].items) {
      Operand &operand = operands.emplace_back();
      for (const Json &id : ids.items) {
        // What a loop carries may have been made anew since.
        for (const Judged *source : std::span(getLatest(*pair.ours, id))
                                        .first(isCarried ? kTripsKept : 1)) {
          if (!source)
            continue;
          operand.push_back(source);
          if (!pair.parting)
            pair.parting = source->parting;
          if (source->grownAt && source->difference.relative > worst) {
            worst = source->difference.relative;
            pair.grownAt = source->grownAt;
          }
        }
      }
      hasAll &= !operand.empty() || ids.items.empty() || isCarried;
    }
    return operands;
  }

  /// Whether `pair`, which is beyond the tolerance, only passes on differences
  /// and rounding errors.
  absl::StatusOr<bool> isInnocent(Judged &pair,
                                  std::span<const Operand> operands) {
    const std::string &origin = getGraph(pair)["origin"].text;
    if (origin == "input") {
      const Judged *earlier = findEarlierResult(pair);
      if (!earlier)
        return false;
      pair.parting = earlier->parting;
      pair.grownAt = earlier->grownAt;
      return true;
    }
    auto differs = [](const Operand &operand) {
      return std::ranges::any_of(operand, [](const RecordPair *source) {
        return !source->theirs || !source->difference.how.empty();
      });
    };
    // The runs may have taken other branches, or made other numbers of trips.
    if (origin == "passed_on" && lastDiffering &&
        !std::ranges::all_of(operands, &Operand::empty)) {
      if (!pair.parting && !pair.grownAt) {
        pair.parting = lastDiffering->parting;
        pair.grownAt = lastDiffering->grownAt;
      }
      return true;
    }
    // The user's own tolerance holds for sums too.
    if ((options.rtol || options.atol) &&
        std::ranges::none_of(operands, differs))
      return false;
    return isExplained(pair, operands, ours, theirs);
  }

  absl::Status compare(const Record &a, const Record &b) {
    absl::StatusOr<Difference> difference =
        Difference::measure(ours, a, theirs, b, options);
    HLOC_RETURN_IF_ERROR(difference);
    Judged &pair = judged.emplace_back(Judged{{&a, &b, *difference}});
    bool isShown = isChosen(a, options);
    bool hasOperands = true;
    std::vector<Operand> operands;
    if (!difference->isSameBits)
      operands = findOperands(pair, hasOperands);
    if (!difference->how.empty()) {
      absl::StatusOr<bool> innocent = isInnocent(pair, operands);
      HLOC_RETURN_IF_ERROR(innocent);
      // It is left to the first tensor that the filters let through.
      if (!*innocent && !isShown)
        return absl::OkStatus();
      if (!*innocent)
        blame(pair, hasOperands);
      else if (!pair.parting && !pair.grownAt)
        pair.grownAt = &pair;
      lastDiffering = &pair;
    } else {
      pair.grownAt = nullptr;
    }
    remember(pair);
    if (!getGraph(pair)["outputs"].items.empty())
      getResultsLike(a)[difference->gap] = &pair;
    if (isShown)
      tally(pair);
    return absl::OkStatus();
  }

  void blame(Judged &pair, bool hasOperands) {
    Parting *&known = partingsByName[spellTensorName(pair.ours->fields)];
    if (!known)
      known = &partings.emplace_back(Parting{&pair, hasOperands});
    ++known->count;
    pair.parting = known;
  }

  void tally(const Judged &pair) {
    bool differs = !pair.difference.how.empty();
    ++numCompared;
    numRounded += differs && !pair.parting;
    if (!inexact && !pair.difference.isSameBits)
      inexact = pair.ours;
    for (const std::string &name : getTexts(getGraph(pair)["outputs"])) {
      outputs.insert(name);
      if (differs && pair.parting) {
        wrongOutputs.insert(name);
        pair.parting->outputs.insert(name);
      } else if (differs) {
        roundedOutputs.insert(name);
        if (!mostRounded || pair.difference.gap > mostRounded->difference.gap)
          mostRounded = &pair;
      }
    }
  }

  const Dump &ours, &theirs;
  const Options &options;
  std::deque<Judged> judged;
  /// The last pairs of each tensor, the latest first.
  std::map<std::string, Latest> latest;
  /// The outputs and the next values, by their type and their gap.
  std::map<std::string, std::map<double, const Judged *>> results;
  std::deque<Parting> partings;
  std::map<std::string, Parting *> partingsByName;
  std::set<std::string> outputs, wrongOutputs, roundedOutputs;
  const Judged *mostRounded = nullptr, *lastDiffering = nullptr;
  /// The first of ours to differ at all.
  const Record *inexact = nullptr;
  size_t numCompared = 0, numRounded = 0;
  std::vector<std::pair<const Record *, const Dump *>> unpaired;
};

} // namespace

absl::StatusOr<std::string> diffDumps(const Options &options,
                                      std::ostream &notes) {
  absl::StatusOr<Dump> ours = Dump::read(options.subject, notes);
  absl::StatusOr<Dump> theirs = Dump::read(options.diff, notes);
  for (absl::StatusOr<Dump> *dump : {&ours, &theirs}) {
    HLOC_RETURN_IF_ERROR(*dump);
    HLOC_RETURN_IF_ERROR((*dump)->checkGlobs(options));
    std::erase_if((*dump)->records,
                  [](const Record &record) { return record.isHarmless(); });
  }
  Comparison comparison(*ours, *theirs, options);
  HLOC_RETURN_IF_ERROR(comparison.run());
  return options.json ? comparison.toJson() : comparison.toText();
}

} // namespace hloc::cli
