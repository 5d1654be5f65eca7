// One node as the importer of its op sees it, and the tables of those ops.

#ifndef HLOC_COMPILER_IMPORT_TENSORFLOW_WALK_CALL_H
#define HLOC_COMPILER_IMPORT_TENSORFLOW_WALK_CALL_H

#include "compiler/import/builder/ArrayBuilder.h"
#include "compiler/import/tensorflow/walk/Emitter.h"

namespace hloc::tf {

struct Outputs {
  Outputs() = default;
  Outputs(Value value) : items{Item::of(value)} {}
  Outputs(Expr value) : Outputs(Value(value)) {}
  Outputs(Item item) : items{item} {}
  Outputs(Items items) : items(std::move(items)) {}
  Outputs(std::initializer_list<Value> values) : Outputs(ValueRange(values)) {}
  explicit Outputs(ValueRange values) {
    for (Value value : values)
      items.push_back(Item::of(value));
  }

  Items items;
};

class Call;

struct OpRow {
  bool takesVaryingSizes() const { return inputs.starts_with('~'); }

  /// Separated by spaces.
  StringLiteral names;
  /// A letter for each input, checked before `build` runs. A `*` after one
  /// stands for any number of them, or none.
  ///   t    a tensor                 x  a tensor of integers
  ///   0-5  a tensor of that rank    i  a constant tensor of integers
  ///   r    one of rank 1 or more    k  one constant integer
  ///   m    one of rank 2 or more    h  a constant shape
  ///   v    a variable to read       l  a list
  ///   w    one to read and write    a  an array or a stack
  ///   o    one only to write        s  constant strings
  ///   _    anything, left as it is  ?  anything, but a reference is read
  ///   z    integers that are constant, or sizes with a bound
  /// A `~` before them says that sizes may vary, those in an `h` too. An op
  /// without it is refused then, since it may take a bound for the size.
  StringLiteral inputs;
  Outputs (*build)(Call &);
  /// The names by which functions tell its outputs apart, if it has several.
  StringLiteral outputs = "";
  /// Whether it runs in a function even if nothing uses it. Any op that writes
  /// a variable does.
  bool alwaysRuns = false;
};

struct OpFamily {
  StringLiteral title;
  ArrayRef<OpRow> rows;
};

/// These two are filled in by ops/, whose importers come back to the walk.
ArrayRef<OpFamily> getOpFamilies();
/// For a node whose op is the name of a function.
const OpRow &getFunctionRow();

/// The position of the first output of that name.
size_t findOutput(StringRef op, StringRef name);
bool hasEffect(StringRef op);

/// The ops that are built are verified afterwards, so importers check only what
/// they must to get that far.
class Call : public ArrayBuilder {
public:
  Call(Emitter &emitter, const Node &node, const Scope &outer, Scope scope,
       Items inputs, Location loc)
      : ArrayBuilder(emitter.builder, loc, emitter.extents), emitter(emitter),
        node(node), outer(outer), scope(std::move(scope)),
        inputs(std::move(inputs)) {}

  /// Null if it went well.
  const Problem *import(Items &outputs);

  template <typename... Arguments>
  Outputs fail(const char *format, Arguments &&...arguments) {
    ArrayBuilder::fail(format, arguments...);
    return {};
  }

  /// A tensor, the value of a variable, or the stack of a list or an array.
  Expr operator[](size_t i) { return wrap(inputs[i].value); }
  Shape integers(size_t i) { return *emitter.findIntegers(inputs[i].value); }
  int64_t integer(size_t i) { return integers(i)[0]; }
  /// The elements of an `h` or a `z`.
  Sizes sizes(size_t i);
  SmallVector<Value> values(size_t begin, size_t end) const;
  /// Refuses the node unless these are fixed. Gives whether they are.
  bool requireFixed(ArrayRef<Size> sizes);
  /// Takes effect if the node is imported.
  void write(Slot *slot, Item item) { writes.emplace_back(slot, item); }

  int64_t getInt(StringRef name, int64_t otherwise = 0) const;
  bool getBool(StringRef name, bool otherwise = false) const {
    return getInt(name, otherwise) != 0;
  }
  double getFloat(StringRef name, double otherwise) const;
  StringRef getString(StringRef name, StringRef otherwise = "") const;
  Shape getInts(StringRef name) const { return node.get(name).integers; }
  Type getType(StringRef name, int64_t otherwise = 0);
  PartialShape getShape(StringRef name) const;
  bool isChannelsFirst() const {
    return getString("data_format").starts_with("NC");
  }

  /// Where TensorFlow raises an error: fails the run unless every element of
  /// `condition` holds. `complaint` follows the node's name.
  void check(Value condition, const Twine &complaint);
  /// That each index is from 0 and below `size`.
  void checkIndices(Value indices, const Size &size);

  /// The inputs, broadcast together.
  SmallVector<Expr, 3> expandAll();

  Emitter &emitter;
  const Node &node;
  /// Those of the function that holds the node, and of the node itself.
  const Scope &outer;
  Scope scope;
  Items inputs;
  /// The letter of each input.
  std::string letters;

protected:
  void requireOfRun(const Size &condition, const std::string &message) override;

private:
  void checkInput(size_t i, bool mayVary);
  void checkSizeList(size_t i, bool mayVary);
  /// Adopts the ops that were built, and folds the sizes that turn out fixed.
  void settle(Items &outputs);
  void verifyOps(Operation *last);
  Item mark(Item item);

  /// Those that hide an input which must be known.
  std::vector<std::string> earlierLoops;
  SmallVector<std::pair<Slot *, Item>> writes;
};

/// In an importer whose Call is `n`.
#define HLOC_REQUIRE(condition, ...)                                           \
  if (!(condition))                                                            \
  return n.fail(__VA_ARGS__)

/// The importer of one variant of an op: `build`, told which by `columns`.
template <auto build, auto... columns>
Outputs with(Call &n) {
  return build(n, columns...);
}

/// An importer that is one expression.
#define HLOC_GIVES(...) [](Call &n) -> Outputs { return __VA_ARGS__; }

} // namespace hloc::tf

#endif // HLOC_COMPILER_IMPORT_TENSORFLOW_WALK_CALL_H
