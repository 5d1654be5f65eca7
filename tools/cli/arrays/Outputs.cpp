#include "tools/cli/arrays/Outputs.h"

#include "hloc/hloc.hpp"
#include "runtime/formats/Safetensors.h"
#include "tools/cli/arrays/Npy.h"
#include "tools/cli/arrays/Safetensors.h"
#include "tools/cli/io/Tables.h"

#include "absl/strings/match.h"

#include <set>

namespace hloc::cli {

static bool namesSafetensors(const std::string &path) {
  return absl::EndsWithIgnoreCase(path, ".safetensors");
}

static bool namesNpy(const std::string &path) {
  return absl::EndsWithIgnoreCase(path, ".npy");
}

/// A name in an archive is a path to whoever unpacks it, and must not lead out
/// of their folder.
static std::string makeMemberName(std::string name) {
  constexpr const char *kSeparators = "/\\";
  for (size_t start = 0, end = 0;
       (end = name.find_first_of(kSeparators, start)) != name.npos;
       start = end + 1)
    if (name.compare(start, end - start, "..") == 0)
      name.replace(start, 2, "__");
  return name.find_first_of(kSeparators) == 0 ? "_" + name : name;
}

static std::string fitName(const std::string &name, const std::string &path) {
  if (path.empty() || namesNpy(path))
    return name;
  if (namesSafetensors(path))
    return name == "__metadata__" ? "_" + name : name;
  return makeMemberName(name);
}

absl::StatusOr<std::vector<Array>>
allocateOutputs(std::span<const hloc_tensor_info> results,
                std::span<const Shape> shapes, const std::string &path,
                std::ostream &notes) {
  if (namesNpy(path) && results.size() != 1)
    return fault("'", path, "' can hold one array, but the model has ",
                 results.size(), " outputs; write an .npz");
  std::set<std::string> own, taken;
  for (const hloc_tensor_info &result : results)
    own.insert(result.name);
  std::vector<Array> arrays;
  for (const hloc_tensor_info &result : results) {
    if (namesSafetensors(path) &&
        !runtime::Safetensors::hasType(result.element_type))
      return fault("output '", sanitize(result.name), "' is ",
                   hloc_element_type_name(result.element_type),
                   ", which safetensors lacks; write an .npz");
    // A graph may give two results one name; a file cannot.
    std::string name = fitName(result.name, path);
    while ((name != result.name && own.contains(name)) ||
           !taken.insert(name).second)
      name += concat("_", result.position);
    if (!name.starts_with(result.name))
      notes << "note: output '" << sanitize(result.name) << "' is written as '"
            << sanitize(name) << "'\n";
    const Shape &shape = shapes[arrays.size()];
    size_t elementSize = hloc_element_type_size(result.element_type);
    absl::StatusOr<Bytes> bytes =
        allocateBytes(countElements(shape) * elementSize);
    HLOC_RETURN_IF_ERROR(bytes);
    arrays.push_back({name, result.element_type, elementSize, shape, *bytes});
  }
  return arrays;
}

void trimOutputs(std::span<Array> arrays, std::span<const Shape> shapes) {
  for (size_t i = 0; i < arrays.size(); ++i) {
    Array &array = arrays[i];
    array.shape = shapes[i];
    array.bytes.view = array.bytes.view.substr(0, countElements(array.shape) *
                                                      array.elementSize);
  }
}

absl::Status writeOutputs(const std::string &path,
                          std::span<const Array> arrays) {
  if (namesSafetensors(path))
    return writeSafetensors(path, arrays);
  if (!namesNpy(path))
    return writeNpz(path, arrays);
  std::string header = makeNpyHeader(arrays[0]);
  std::string_view pieces[] = {header, arrays[0].bytes.view};
  return writeFile(path, pieces);
}

} // namespace hloc::cli
