#include "ir/base/Names.h"

#include "llvm/ADT/StringExtras.h"

#include <set>

namespace hloc {

bool matchesGlob(StringRef glob, StringRef name) {
  // Only the last star is ever given more to swallow.
  size_t inGlob = 0, inName = 0, star = StringRef::npos, swallowed = 0;
  while (inName < name.size()) {
    bool hasMore = inGlob < glob.size();
    if (hasMore && glob[inGlob] == '*') {
      star = inGlob++;
      swallowed = inName;
    } else if (hasMore &&
               (glob[inGlob] == '?' || glob[inGlob] == name[inName])) {
      ++inGlob;
      ++inName;
    } else if (star != StringRef::npos) {
      inGlob = star + 1;
      inName = ++swallowed;
    } else {
      return false;
    }
  }
  return glob.drop_front(inGlob).ltrim('*').empty();
}

/// The fewest edits that make `glob` match some part of `name`.
static unsigned countEdits(StringRef glob, StringRef name) {
  SmallVector<unsigned> row(name.size() + 1, 0);
  for (char letter : glob) {
    unsigned cost = letter == '*' ? 0 : 1;
    unsigned diagonal = std::exchange(row[0], row[0] + cost);
    for (size_t i = 1; i < row.size(); ++i) {
      bool isSame =
          letter == '?' || llvm::toLower(letter) == llvm::toLower(name[i - 1]);
      diagonal =
          std::exchange(row[i], std::min({row[i] + cost, row[i - 1] + cost,
                                          diagonal + (isSame ? 0 : 1)}));
    }
  }
  return *llvm::min_element(row);
}

std::string listNearNames(StringRef glob, ArrayRef<std::string> names) {
  constexpr size_t kShown = 3;
  std::set<std::tuple<unsigned, size_t, StringRef>> ranked;
  for (StringRef name : names)
    ranked.emplace(countEdits(glob, name), name.size(), name);
  SmallVector<std::string> nearest;
  for (auto [edits, length, name] : ranked)
    if (nearest.size() < kShown)
      nearest.push_back(("'" + name + "'").str());
  return llvm::join(nearest, ", ");
}

} // namespace hloc
