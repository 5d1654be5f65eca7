#include "tools/cli/debug/Diff.h"

#include "support/QuoteJson.h"
#include "tools/cli/arrays/Numbers.h"
#include "tools/cli/debug/Dump.h"

#include "absl/strings/str_join.h"

#include <cmath>
#include <deque>
#include <map>
#include <set>

namespace hloc::cli {

namespace {

using runtime::Json;

struct Difference {
  /// Empty if the two agree within the tolerance.
  std::string how;
  bool isSameBits = true;
};

struct Tolerance {
  /// By default, room for sums in another order: a thousand roundings of f32,
  /// but only a few of a narrow type, which sums in f32. `scale` is the size of
  /// a typical element, by which those near zero are judged.
  Tolerance(const Options &options, int32_t type, double scale) {
    double epsilon = getEpsilon(type);
    double usual = epsilon * (epsilon > 0x1p-23 ? 4 : 1024);
    relative = options.rtol.value_or(isInexact(type) ? usual : 0);
    absolute = options.atol.value_or(relative * scale);
  }

  bool accepts(std::complex<double> a, std::complex<double> b) const {
    auto isSame = [](double x, double y) {
      return x == y || (std::isnan(x) && std::isnan(y));
    };
    double gap = std::abs(a - b);
    return (isSame(a.real(), b.real()) && isSame(a.imag(), b.imag())) ||
           (std::isfinite(gap) &&
            gap <= absolute + relative * std::max(std::abs(a), std::abs(b)));
  }

  double relative, absolute;
};

/// The lower quartile, since half of a tensor may be a mask of huge numbers.
double getTypicalSize(const Array &array) {
  std::vector<double> sizes;
  for (size_t i = 0; i < countElements(array); ++i)
    if (double size = std::abs(getNumber(array, i));
        size != 0 && std::isfinite(size))
      sizes.push_back(size);
  if (sizes.empty())
    return 0;
  auto quartile = sizes.begin() + std::ssize(sizes) / 4;
  std::ranges::nth_element(sizes, quartile);
  return *quartile;
}

Difference compareValues(const Array &a, const Array &b,
                         const Options &options) {
  if (a.bytes.view == b.bytes.view)
    return {};
  Tolerance tolerance(options, a.type, getTypicalSize(a));
  // Doubles cannot tell all integers apart.
  bool isByBits =
      !isInexact(a.type) && tolerance.relative == 0 && tolerance.absolute == 0;
  size_t count = 0, first = 0, width = a.elementSize;
  for (size_t i = countElements(a); i-- > 0;) {
    if (isByBits ? a.bytes.view.substr(i * width, width) ==
                       b.bytes.view.substr(i * width, width)
                 : tolerance.accepts(getNumber(a, i), getNumber(b, i)))
      continue;
    ++count;
    first = i;
  }
  if (count == 0)
    return {"", false};
  return {concat(count, " of ", countElements(a), " elements differ; at [",
                 absl::StrJoin(getIndex(a.shape, first), ","), "], ",
                 spellElement(a, first, /*isExact=*/true), " against ",
                 spellElement(b, first, /*isExact=*/true)),
          false};
}

Difference compareReadings(const Record &a, const Record &b,
                           const Options &options) {
  auto read = [](const Record &record, std::string_view key) {
    const Json &value = record.fields[key];
    return value.kind == Json::Kind::Number
               ? std::strtod(value.text.c_str(), nullptr)
               : NAN;
  };
  auto differ = [&](std::string_view key) -> Difference {
    return {concat(key, " is ", read(a, key), " against ", read(b, key)),
            false};
  };
  for (const char *key :
       {"nan_count", "positive_inf_count", "negative_inf_count"})
    if (a.fields[key].text != b.fields[key].text)
      return differ(key);
  double scale = std::hypot(read(a, "mean"), std::sqrt(read(a, "variance")));
  scale = std::isfinite(scale) ? scale : 0;
  // Even of integers, a mean is rounded.
  int32_t type = isInexact(getElementType(a)) ? getElementType(a) : HLOC_F64;
  Difference difference;
  for (std::string_view key : {"min", "max", "mean", "variance"}) {
    Tolerance tolerance(options, type,
                        key == "variance" ? scale * scale : scale);
    if (!tolerance.accepts(read(a, key), read(b, key)))
      return differ(key);
    difference.isSameBits &= a.fields[key].text == b.fields[key].text;
  }
  return difference;
}

std::string getKey(const Record &record) {
  return concat(spellMoment(record), " ", record.getDebugOp(), " ",
                record.fields["occurrence"].text, " ",
                record.fields["name"].text);
}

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
      if (candidates.empty())
        continue;
      const Record &partner = *candidates.front();
      candidates.pop_front();
      paired.insert({&record, &partner});
      if (!parting)
        HLOC_RETURN_IF_ERROR(compare(record, partner));
    }
    if (paired.empty())
      return fault("'", ours.folder, "' and '", theirs.folder,
                   "' have no record in common; watch the same tensors in "
                   "both runs");
    for (const Dump *dump : {&ours, &theirs})
      for (const Record &record : dump->records)
        if (!paired.contains(&record))
          unpaired.emplace_back(&record, dump);
    return absl::OkStatus();
  }

  std::string toJson() const {
    std::string first = "null";
    if (parting)
      first = concat(parting->line.substr(0, parting->line.size() - 1),
                     ", \"difference\": ", quoteJson(how), "}");
    return concat("{\"first_difference\": ", first,
                  ", \"first_inexact\": ", inexact ? inexact->line : "null",
                  ", \"compared\": ", numCompared,
                  ", \"unpaired\": ", unpaired.size(), "}\n");
  }

  std::string toText() const {
    std::string text = parting ? concat("the runs part at ", locate(*parting),
                                        "\n  ", how, "\n")
                               : concat("the runs agree in all ", numCompared,
                                        " records that both have",
                                        inexact ? "" : ", bit for bit", "\n");
    if (inexact && inexact != parting)
      text += concat("they first differ within the tolerance at ",
                     locate(*inexact), "\n");
    if (!unpaired.empty())
      text += concat(unpaired.size(), " records have no partner, such as ",
                     locate(*unpaired[0].first), ", which only '",
                     unpaired[0].second->folder, "' has\n");
    return text;
  }

private:
  static std::string locate(const Record &record) {
    std::string location = spell(record.fields["location"]);
    return concat("'", spellTensorName(record.fields), "' (", location,
                  location.empty() ? "" : ", ", spellMoment(record), ")");
  }

  absl::Status compare(const Record &a, const Record &b) {
    Difference difference;
    std::string type = spellTensorType(a.fields);
    if (type != spellTensorType(b.fields)) {
      difference = {concat(type, " against ", spellTensorType(b.fields)),
                    false};
    } else if (a.getDebugOp() == "identity") {
      absl::StatusOr<Array> x = ours.load(a), y = theirs.load(b);
      HLOC_RETURN_IF_ERROR(x);
      HLOC_RETURN_IF_ERROR(y);
      difference = compareValues(*x, *y, options);
    } else {
      difference = compareReadings(a, b, options);
    }
    ++numCompared;
    if (!inexact && !difference.isSameBits)
      inexact = &a;
    if (!difference.how.empty())
      parting = &a;
    how = difference.how;
    return absl::OkStatus();
  }

  const Dump &ours, &theirs;
  const Options &options;
  /// The first of ours to differ beyond the tolerance, and to differ at all.
  const Record *parting = nullptr, *inexact = nullptr;
  std::string how;
  size_t numCompared = 0;
  std::vector<std::pair<const Record *, const Dump *>> unpaired;
};

} // namespace

absl::StatusOr<std::string> diffDumps(const Options &options,
                                      std::ostream &notes) {
  absl::StatusOr<Dump> ours = Dump::read(options.subject, notes);
  absl::StatusOr<Dump> theirs = Dump::read(options.diff, notes);
  for (absl::StatusOr<Dump> *dump : {&ours, &theirs}) {
    HLOC_RETURN_IF_ERROR(*dump);
    HLOC_RETURN_IF_ERROR((*dump)->filter(options));
  }
  Comparison comparison(*ours, *theirs, options);
  HLOC_RETURN_IF_ERROR(comparison.run());
  return options.json ? comparison.toJson() : comparison.toText();
}

} // namespace hloc::cli
