#include "support/Glob.h"

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <utility>
#include <vector>

namespace hloc {

bool matchesGlob(std::string_view glob, std::string_view name) {
  // Only the last star is ever given more to swallow.
  size_t inGlob = 0, inName = 0, star = glob.npos, swallowed = 0;
  while (inName < name.size()) {
    bool hasMore = inGlob < glob.size();
    if (hasMore && glob[inGlob] == '*') {
      star = inGlob++;
      if (inGlob == glob.size())
        return true;
      swallowed = inName;
    } else if (hasMore &&
               (glob[inGlob] == '?' || glob[inGlob] == name[inName])) {
      ++inGlob;
      ++inName;
    } else if (star != glob.npos) {
      inGlob = star + 1;
      inName = ++swallowed;
    } else {
      return false;
    }
  }
  return glob.find_first_not_of('*', inGlob) == glob.npos;
}

static int toLower(unsigned char letter) { return std::tolower(letter); }

/// The fewest edits that make `glob` match some part of `name`.
static size_t countEdits(std::string_view glob, std::string_view name) {
  std::vector<size_t> row(name.size() + 1);
  for (char letter : glob) {
    size_t cost = letter == '*' ? 0 : 1;
    size_t diagonal = std::exchange(row[0], row[0] + cost);
    for (size_t i = 1; i < row.size(); ++i) {
      bool isSame = letter == '?' || toLower(letter) == toLower(name[i - 1]);
      diagonal =
          std::exchange(row[i], std::min(std::min(row[i], row[i - 1]) + cost,
                                         diagonal + (isSame ? 0 : 1)));
    }
  }
  return std::ranges::min(row);
}

std::string listNearNames(std::string_view glob,
                          std::span<const std::string_view> names) {
  constexpr int kShown = 3;
  // Of names that are equally near, the shortest.
  std::vector<size_t> ranks;
  for (std::string_view name : names)
    ranks.push_back(name.empty() ? SIZE_MAX
                                 : countEdits(glob, name) << 32 | name.size());
  std::string list;
  for (int shown = 0; shown < kShown; ++shown) {
    auto best = std::ranges::min_element(ranks);
    if (best == ranks.end() || *best == SIZE_MAX)
      break;
    std::string_view nearest = names[best - ranks.begin()];
    list.append(shown ? ", '" : "'").append(nearest).append("'");
    for (size_t i = 0; i < names.size(); ++i)
      if (names[i] == nearest)
        ranks[i] = SIZE_MAX;
  }
  return list;
}

} // namespace hloc
