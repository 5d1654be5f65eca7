#include "compiler/import/sharding/Notation.h"
#include "ir/base/Dims.h"

#include "llvm/ADT/StringExtras.h"

namespace hloc {

std::optional<Axes> findAxes(ArrayRef<int64_t> devices) {
  Axes axes;
  int64_t count = std::ssize(devices);
  for (int64_t run = 1; run < count; run *= axes.front().size) {
    Axis axis = {1, devices[run] - devices[0]};
    while (axis.size * run < count &&
           devices[axis.size * run] == devices[0] + axis.size * axis.stride)
      ++axis.size;
    if (axis.stride < 1 || overlaps(axis, axes))
      return std::nullopt;
    axes.insert(axes.begin(), axis);
  }
  for (int64_t i = 0; i < count; ++i) {
    int64_t device = devices[0], index = i;
    for (Axis axis : llvm::reverse(axes))
      device +=
          std::exchange(index, index / axis.size) % axis.size * axis.stride;
    if (device != devices[i])
      return std::nullopt;
  }
  return countPlaces(axes) == count ? std::optional(axes) : std::nullopt;
}

/// Cuts an index into digits of those sizes.
static std::optional<Sharding> divide(ArrayRef<Axis> index,
                                      ArrayRef<int64_t> sizes) {
  Axes rest = coarsen(index);
  Sharding parts;
  for (int64_t size : sizes)
    for (parts.emplace_back(); size > 1;) {
      if (rest.empty())
        return std::nullopt;
      int64_t digit = std::min(size, rest[0].size);
      if (size % digit != 0 || rest[0].size % digit != 0)
        return std::nullopt;
      size /= digit;
      rest[0].size /= digit;
      parts.back().push_back({digit, rest[0].size * rest[0].stride});
      if (rest[0].size == 1)
        rest.erase(rest.begin());
    }
  return parts;
}

namespace {
/// After a mistake it is at its end.
class Reader {
public:
  explicit Reader(StringRef text) : rest(text) {}

  template <typename Value>
  std::optional<Value> finish(Value value) const {
    return isGood ? std::optional(std::move(value)) : std::nullopt;
  }
  void fail() {
    isGood = false;
    rest = "";
  }

  bool isAt(StringRef symbol) {
    return (rest = rest.ltrim()).starts_with(symbol);
  }
  bool accept(StringRef symbol) {
    return isAt(symbol) && rest.consume_front(symbol);
  }
  void expect(StringRef symbol) {
    if (!accept(symbol))
      fail();
  }
  /// Passes over a dialect's name and a mnemonic, or a key and its '='.
  void skipWords() {
    rest = rest.drop_while([](char letter) {
      return llvm::isAlnum(letter) || llvm::isSpace(letter) ||
             StringRef("#._=").contains(letter);
    });
  }

  int64_t readNumber(int64_t least = 1) {
    int64_t number = least;
    rest = rest.ltrim();
    if (rest.consumeInteger(10, number) || number < least ||
        number > kMaxDevices)
      fail();
    return isGood ? number : least;
  }

  /// With its escapes as they are.
  StringRef readName() {
    bool isQuoted = accept("\"");
    size_t length = 0;
    while (length < rest.size() &&
           (isQuoted ? rest[length] != '"'
                     : llvm::isAlnum(rest[length]) ||
                           StringRef("_.$-").contains(rest[length])))
      length += 1 + (rest[length] == '\\');
    StringRef name = rest.take_front(length);
    rest = rest.drop_front(name.size());
    if (isQuoted)
      expect("\"");
    return name;
  }

  void readList(StringRef open, StringRef close,
                function_ref<void()> readItem) {
    expect(open);
    for (bool isFirst = true; isGood && !accept(close); isFirst = false) {
      if (!isFirst)
        expect(",");
      readItem();
    }
  }
  Shape readNumbers(StringRef open, StringRef close, int64_t least = 1) {
    Shape numbers;
    readList(open, close, [&] { numbers.push_back(readNumber(least)); });
    return numbers;
  }

  int64_t multiply(ArrayRef<int64_t> sizes) {
    int64_t count = 1;
    for (int64_t size : sizes)
      if (count *= size; count > kMaxDevices) {
        fail();
        return 1;
      }
    return count;
  }

  /// The axes of each of `sizes`, if the devices are in that `order`.
  Sharding arrange(ArrayRef<int64_t> sizes, const std::optional<Axes> &order,
                   bool &isRegular) {
    int64_t count = multiply(sizes);
    if (!isGood)
      return Sharding(sizes.size());
    auto parts = order && countPlaces(*order) == count ? divide(*order, sizes)
                                                       : std::nullopt;
    isRegular &= parts.has_value();
    return parts ? *parts : *divide(Axis{count, 1}, sizes);
  }

  /// Shardy's `<["x"=2], device_ids=[1, 0]>`, or StableHLO's with more words.
  Mesh readMesh() {
    SmallVector<StringRef> names;
    Shape sizes, devices;
    skipWords();
    expect("<");
    skipWords();
    readList("[", "]", [&] {
      skipWords();
      bool isWordy = accept("<");
      skipWords();
      names.push_back(readName());
      expect(isWordy ? "," : "=");
      if (accept("size"))
        expect("=");
      sizes.push_back(readNumber());
      if (isWordy)
        expect(">");
    });
    if (accept(",")) {
      skipWords();
      bool isTensor = accept("<");
      devices = isAt("[") ? readNumbers("[", "]", 0) : Shape{readNumber(0)};
      for (int closed = 0; isTensor && closed < 2; ++closed)
        rest = rest.split('>').second;
    }
    expect(">");
    Mesh mesh = {.size = multiply(sizes)};
    Sharding parts = arrange(
        sizes, devices.size() > 1 ? findAxes(devices) : Axes{{mesh.size, 1}},
        mesh.isRegular);
    for (auto [name, axes] : llvm::zip(names, parts))
      mesh.axes[name] = axes;
    return mesh;
  }

  Mesh readMeshOrName(const Meshes &meshes) {
    skipWords();
    if (!accept("@"))
      return readMesh();
    auto known = meshes.find(readName());
    if (known == meshes.end())
      fail();
    return isGood ? known->second : Mesh();
  }

  /// `"x"`, `"x":(2)4`, or `<name = "x", sub_axis_info = (2)4>`.
  Axes readAxis(const Mesh &mesh) {
    skipWords();
    bool isWordy = accept("<");
    skipWords();
    auto known = mesh.axes.find(readName());
    std::optional<Sharding> parts;
    if (known != mesh.axes.end())
      parts = Sharding{known->second};
    if (parts && accept(isWordy ? "," : ":")) {
      skipWords();
      expect("(");
      int64_t before = readNumber();
      expect(")");
      parts = divide(known->second, {before, readNumber()});
    }
    if (!parts || (isWordy && !accept(">")))
      fail();
    return isGood ? parts->back() : Axes();
  }

  Axes readAxes(StringRef open, StringRef close, const Mesh &mesh) {
    Axes axes;
    skipWords();
    readList(open, close, [&] { axes.append(readAxis(mesh)); });
    checkApart(axes);
    return axes;
  }

  void checkApart(ArrayRef<Axis> axes) {
    for (; isGood && !axes.empty(); axes = axes.drop_front())
      if (overlaps(axes.front(), axes.drop_front()))
        fail();
  }

  /// Up to the first sharding of a list, or to the only one. Whether it is a
  /// list.
  bool enterShardings() {
    skipWords();
    Reader ahead = *this;
    if (ahead.accept("<") && ahead.isAt("["))
      *this = ahead;
    return isAt("[");
  }

  /// `<@mesh, [{"x", ?}p1, {}], replicated={"y"}, unreduced={"z"}>`
  Annotation readShardy(const Meshes &meshes) {
    expect("<");
    Mesh mesh = readMeshOrName(meshes);
    Annotation read = {.devices = mesh.size, .isRegular = mesh.isRegular};
    expect(",");
    readList("[", "]", [&] {
      Axes &axes = read.sharding.emplace_back();
      readList("{", "}", [&] {
        if (accept("?"))
          read.open.push_back(std::ssize(read.sharding) - 1);
        else
          axes.append(readAxis(mesh));
      });
      if (accept("p"))
        readNumber(0);
    });
    while (accept(",")) {
      bool isUnreduced = accept("unreduced");
      // Only a sum is known.
      if (isUnreduced && !(accept("=") && isAt("{")))
        fail();
      Axes axes = readAxes("{", "}", mesh);
      if (isUnreduced)
        read.unreduced = axes;
    }
    expect(">");
    checkApart(concat(listAxes(read.sharding), read.unreduced));
    return read;
  }

  /// `<=[4,2]T(1,0)`, or a list of devices.
  std::optional<Axes> readOrder() {
    if (!accept("<=")) {
      Shape devices;
      do
        devices.push_back(readNumber(0));
      while (accept(","));
      return findAxes(devices);
    }
    Shape sizes = readNumbers("[", "]"), order = dimRange(0, std::ssize(sizes));
    if (accept("T"))
      order = readNumbers("(", ")", 0);
    if (!std::ranges::is_permutation(order, dimRange(0, std::ssize(sizes))))
      fail();
    multiply(sizes);
    Axes axes;
    for (int64_t dim : isGood ? order : Shape())
      axes.push_back(
          {sizes[dim], product(ArrayRef(sizes).drop_front(dim + 1))});
    return axes;
  }

  /// `devices=[2,1,2]<=[4] last_tile_dims={manual}`
  void readTiles(Annotation &read) {
    Shape tiles = readNumbers("[", "]");
    read.devices = multiply(tiles);
    read.sharding = arrange(tiles, readOrder(), read.isRegular);
    SmallVector<StringRef> kinds;
    if (accept("last_tile_dim_replicate"))
      kinds.push_back("replicated");
    else if (accept("last_tile_dims="))
      readList("{", "}", [&] { kinds.push_back(readName()); });
    if (kinds.size() > tiles.size())
      return fail();
    for (StringRef kind : llvm::reverse(kinds))
      if (Axes axes = read.sharding.pop_back_val(); kind != "replicated")
        (kind == "manual" ? read.manual : read.unreduced).append(axes);
  }

  void readXla(Annotations &all, int depth = 0) {
    expect("{");
    if (isAt("{") && depth == 0) {
      do
        readXla(all, 1);
      while (accept(","));
    } else if (!isAt("}")) {
      Annotation &read = all.emplace_back();
      read.isReplicated = accept("replicated");
      read.isAllManual = accept("manual");
      if (accept("devices="))
        readTiles(read);
      // What else it may say, such as metadata, changes nothing here.
      for (int open = 0; !rest.empty() && (open > 0 || rest[0] != '}');
           rest = rest.drop_front())
        open += (rest[0] == '{') - (rest[0] == '}');
    }
    expect("}");
  }

private:
  StringRef rest;
  bool isGood = true;
};
} // namespace

std::optional<Mesh> parseMesh(StringRef text) {
  Reader reader(text);
  return reader.finish(reader.readMesh());
}

std::optional<Meshes> parseMeshes(StringRef text) {
  Reader reader(text);
  Meshes meshes;
  reader.readList("{", "}", [&] {
    StringRef name = reader.readName();
    meshes[name] = reader.readMesh();
  });
  return reader.finish(meshes);
}

std::optional<Annotations> parseShardy(StringRef text, const Meshes &meshes) {
  Reader reader(text);
  Annotations all;
  auto readOne = [&] { all.push_back(reader.readShardy(meshes)); };
  reader.enterShardings() ? reader.readList("[", "]", readOne) : readOne();
  return reader.finish(all);
}

std::optional<Axes> parseManualAxes(StringRef text, StringRef shardings,
                                    const Meshes &meshes) {
  Reader first(shardings), reader(text.substr(text.find('{')));
  first.enterShardings();
  first.accept("[");
  first.expect("<");
  std::optional<Mesh> mesh = first.finish(first.readMeshOrName(meshes));
  return mesh ? reader.finish(reader.readAxes("{", "}", *mesh)) : std::nullopt;
}

std::optional<Annotations> parseXla(StringRef text) {
  Reader reader(text);
  Annotations all;
  if (!text.empty())
    reader.readXla(all);
  return reader.finish(all);
}

std::optional<Axes> parseGroupAxes(StringRef text, const Meshes &meshes) {
  Reader reader(text);
  reader.skipWords();
  reader.expect("<");
  Mesh mesh = reader.readMeshOrName(meshes);
  if (!mesh.isRegular)
    return std::nullopt;
  reader.expect(",");
  return reader.finish(reader.readAxes("[", "]", mesh));
}

std::optional<std::pair<Axes, int64_t>> parseIotaGroups(StringRef text) {
  Reader reader(text);
  Shape sizes = reader.readNumbers("[", "]");
  bool isRegular = sizes.size() == 2;
  Sharding parts = reader.arrange(sizes, reader.readOrder(), isRegular);
  return isRegular ? reader.finish(std::pair(parts[1], reader.multiply(sizes)))
                   : std::nullopt;
}

} // namespace hloc
