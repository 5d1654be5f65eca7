#include "tools/gpusim/driver/Twins.h"

#include <algorithm>
#include <cctype>
#include <cstring>
#include <link.h>
#include <ranges>
#include <set>
#include <span>

namespace hloc::gpusim {
namespace {

/// The segment of a loaded file that holds `address`. Empty for the heap.
std::string_view findSegment(const char *address) {
  std::string_view found(address, address);
  dl_iterate_phdr(
      [](dl_phdr_info *file, size_t, void *state) {
        auto &found = *static_cast<std::string_view *>(state);
        for (const auto &part : std::span(file->dlpi_phdr, file->dlpi_phnum)) {
          uint64_t offset = reinterpret_cast<uintptr_t>(found.begin()) -
                            (file->dlpi_addr + part.p_vaddr);
          if (part.p_type == PT_LOAD && offset < part.p_memsz) {
            found = {found.begin() - offset, part.p_memsz};
            return 1;
          }
        }
        return 0;
      },
      &found);
  return found;
}

std::set<std::string_view> listKernels(std::string_view ptx) {
  constexpr std::string_view kEntry = ".entry ";
  std::set<std::string_view> names;
  for (size_t at; (at = ptx.find(kEntry)) != ptx.npos;) {
    ptx.remove_prefix(at + kEntry.size());
    names.insert(ptx.substr(0, ptx.find_first_of("( \t\r\n")));
  }
  return names;
}

/// Each begins with its leading comments, so that lines keep their numbers.
std::set<std::string_view> listPtxTexts(std::string_view bytes) {
  constexpr std::string_view kMark = ".version ";
  std::set<std::string_view> texts;
  while (const auto *mark = static_cast<const char *>(
             memmem(bytes.data(), bytes.size(), kMark.begin(), kMark.size()))) {
    size_t version = mark - bytes.data(), start = version;
    while (start > 0 && (std::isprint(static_cast<uint8_t>(bytes[start - 1])) ||
                         bytes[start - 1] == '\n'))
      --start;
    start += std::min(bytes.substr(start, version - start).find("//"),
                      version - start);
    size_t end = std::min(bytes.find('\0', version), bytes.size());
    texts.insert(bytes.substr(start, end - start));
    bytes.remove_prefix(end);
  }
  return texts;
}

} // namespace

std::optional<Twins> findTwins(const char *image) {
  std::string_view segment = findSegment(image);
  std::optional<Cubin> cubin =
      readCubin(segment.substr(image - segment.begin()));
  if (!cubin || cubin->registers.empty())
    return std::nullopt;
  std::set<std::string_view> texts = listPtxTexts(segment);
  std::erase_if(texts, [&](std::string_view text) {
    return !std::ranges::equal(listKernels(text),
                               std::views::keys(cubin->registers));
  });
  if (texts.size() != 1)
    return std::nullopt;
  return Twins{*cubin, *texts.begin()};
}

} // namespace hloc::gpusim
