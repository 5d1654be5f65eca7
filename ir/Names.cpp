#include "ir/Names.h"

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

std::string listNearNames(StringRef glob, ArrayRef<std::string> names) {
  constexpr size_t kShown = 3;
  StringRef core = glob.trim("*?");
  std::set<std::pair<unsigned, StringRef>> ranked;
  for (StringRef name : names)
    ranked.emplace(name.contains_insensitive(core)
                       ? 0
                       : core.edit_distance_insensitive(name),
                   name);
  SmallVector<std::string> nearest;
  for (auto [distance, name] : ranked)
    if (nearest.size() < kShown)
      nearest.push_back(("'" + name + "'").str());
  return llvm::join(nearest, ", ");
}

} // namespace hloc
