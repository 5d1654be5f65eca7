// A list is one tensor, with a row for each element. An array or a stack is a
// slot that holds a list, and its "flow" is a zero that only orders the nodes.

#include "compiler/import/tensorflow/ops/Families.h"

namespace hloc::tf {

static Item toList(Value stack) {
  return Item::ofList(stack, shapeOf(stack)[0]);
}

/// A scalar stands for an unknown rank.
static PartialShape getElementShape(Call &n, size_t input) {
  const Item &item = n.inputs[input];
  std::optional<Shape> sizes =
      item.kind == Item::Tensor && rankOf(item.value) == 1
          ? n.emitter.findIntegers(item.value)
          : std::nullopt;
  return {sizes.has_value(), sizes.value_or(Shape())};
}

static Item reserve(Call &n, int64_t length, const PartialShape &shape,
                    StringRef typeAttr) {
  if (!isSound(length))
    n.fail("a list cannot have {0} elements", length);
  if (!shape.isKnown())
    return Item::ofList(nullptr, length);
  return toList(n.zeros(join(Shape{length}, shape.sizes), n.getType(typeAttr)));
}

/// The stack of input 0, for which `shape` serves if nothing was written to it.
static Value getStack(Call &n, const PartialShape &shape, StringRef typeAttr) {
  Value stack = n.inputs[0].value;
  if (!stack)
    stack = reserve(n, n.inputs[0].length, shape, typeAttr).value;
  if (stack)
    return stack;
  n.fail("the shape of the elements is unknown, as none was written");
  return n.zeros(1, n.getType(typeAttr));
}

static Value getListStack(Call &n, size_t shapeInput) {
  return getStack(n, getElementShape(n, shapeInput), "element_dtype");
}

static Value getArrayStack(Call &n) {
  return getStack(n, n.getShape("element_shape"), "dtype");
}

/// A known index fails the import, which may then write a loop out.
static void checkRange(Call &n, Value indices, int64_t length) {
  for (int64_t index : n.emitter.findIntegers(indices).value_or(Shape{0}))
    if (index < 0 || index >= length)
      n.fail("the index {0} is out of range for {1} elements", index, length);
  n.checkIndices(indices, length);
}

static SmallVector<Value> getRowStart(Call &n, Value stack, Value index) {
  SmallVector<Value> starts(rankOf(stack), n.splatLike(index, 0));
  starts[0] = index;
  return starts;
}

static Value asRow(Call &n, Value element) {
  return n.reshape(element, join(Shape{1}, shapeOf(element)));
}

static Value getRow(Call &n, Value stack, Value index) {
  checkRange(n, index, shapeOf(stack)[0]);
  Shape sizes = join(Shape{1}, shapeOf(stack).drop_front());
  Value row = n.create<DynamicSliceOp>(typeOf(stack).clone(sizes), stack,
                                       getRowStart(n, stack, index), sizes);
  return n.reshape(row, ArrayRef(sizes).drop_front());
}

static Value getRows(Call &n, Value stack, Value indices) {
  if (n.emitter.findIntegers(indices) == dimRange(0, shapeOf(stack)[0]))
    return stack;
  checkRange(n, indices, shapeOf(stack)[0]);
  return n.take(stack, indices, 0);
}

static Item resize(Call &n, const Item &list, int64_t length) {
  if (!list.value || !isSound(length))
    return reserve(n, length, {}, "");
  return toList(n.padEnd(list.value, n.splat({}, elementOf(list.value), 0), 0,
                         length - list.length));
}

/// `indices` is a scalar, and `rows` then one row, or a vector.
static Item setRows(Call &n, Item list, Value indices, Value rows, bool grows,
                    Combiner combiner = Combiner::Replace) {
  std::optional<Shape> known = n.emitter.findIntegers(indices);
  if (grows && !known)
    n.fail("the list grows to a size that is known only at run time");
  else if (grows && !known->empty())
    list =
        resize(n, list, std::max(list.length, *llvm::max_element(*known) + 1));
  checkRange(n, indices, list.length);
  Shape shape = join(Shape{list.length}, shapeOf(rows).drop_front());
  if (list.value && list.length > 0 && shapeOf(list.value) != ArrayRef(shape))
    n.fail("all elements must have one shape, but these have {0} and {1}",
           toString(shapeOf(list.value).drop_front()),
           toString(shapeOf(rows).drop_front()));
  if (n.hasFailed())
    return list;
  if (combiner == Combiner::Replace && shapeOf(rows)[0] == list.length &&
      known == dimRange(0, list.length))
    return toList(rows);
  Value stack = list.value ? list.value : n.zeros(shape, elementOf(rows));
  if (rankOf(indices) == 0 && combiner == Combiner::Replace)
    return toList(n.create<DynamicUpdateSliceOp>(
        stack.getType(), stack, rows, getRowStart(n, stack, indices)));
  return toList(n.scatterRows(combiner, stack,
                              n.reshape(indices, sizeOf(indices)), rows));
}

static Item append(Call &n, const Item &list, Value rows) {
  if (list.length == 0)
    return toList(rows);
  Value stack =
      list.value ? list.value
                 : n.zeros(join(Shape{list.length}, shapeOf(rows).drop_front()),
                           elementOf(rows));
  return toList(n.concatenate({stack, rows}, 0));
}

/// The rest of input 0, and its last element.
static Items pop(Call &n, Value stack) {
  int64_t last = shapeOf(stack)[0] - 1;
  Value row = getRow(n, stack, n.makeInteger(last, n.builder.getI64Type()));
  return {toList(n.slice(stack, 0, 0, last)), Item::of(row)};
}

/// The elements end to end, and the length of each.
static Outputs concatenate(Call &n, Value stack) {
  ArrayRef<int64_t> shape = shapeOf(stack);
  HLOC_REQUIRE(shape.size() > 1, "scalars cannot be concatenated");
  return {
      n.reshape(stack, join(Shape{shape[0] * shape[1]}, shape.drop_front(2))),
      n.splat(shape[0], n.builder.getI64Type(), double(shape[1]))};
}

static Value split(Call &n, Value tensor, ArrayRef<int64_t> lengths) {
  if (!llvm::all_equal(lengths))
    n.fail("all elements must have one shape");
  return n.reshape(tensor, join(Shape{int64_t(lengths.size()),
                                      lengths.empty() ? 0 : lengths[0]},
                                shapeOf(tensor).drop_front()));
}

static Outputs importScatter(Call &n) {
  int64_t length = n.inputs.size() > 3 ? n.integer(3) : -1;
  return setRows(n, Item::ofList(nullptr, std::max<int64_t>(length, 0)), n[1],
                 n[0], length < 0);
}

static Outputs importElementShape(Call &n) {
  Type type = n.getType("shape_type");
  return n.inputs[0].value ? n.makeIntegers(shapeOf(n[0]).drop_front(), type)
                           : n.makeInteger(-1, type);
}

static Value getLength(Call &n) {
  return n.makeInteger(n.inputs[0].length, n.builder.getI32Type());
}

static Item getFlow(Call &n) {
  return Item::of(n.splat({}, n.builder.getF32Type(), 0));
}

static Slot *addSlot(Call &n, int64_t length) {
  Slot *slot = n.emitter.shared.addSlot(n.scope.name, n.loc);
  slot->start = reserve(n, length, {}, "");
  return slot;
}

static Outputs importArray(Call &n) {
  Slot *array = addSlot(n, n.integer(0));
  array->grows = n.getBool("dynamic_size");
  n.write(array,
          reserve(n, n.integer(0), n.getShape("element_shape"), "dtype"));
  return Items{{.kind = Item::Handle, .slot = array}, getFlow(n)};
}

/// One for each array and source, in which writes add up.
static Outputs importArrayGradient(Call &n) {
  Slot *array = n.inputs[0].slot;
  Slot *&gradient = array->gradients[n.getString("source")];
  if (!gradient) {
    gradient = addSlot(n, n.inputs[0].length);
    gradient->age = array->age;
    gradient->accumulates = true;
  }
  if (n.inputs[0].value && !n.emitter.state.contains(gradient) &&
      n.emitter.loops.empty())
    n.write(gradient, toList(n[0].like(0)));
  return Items{{.kind = Item::Handle, .slot = gradient}, getFlow(n)};
}

static Outputs writeArray(Call &n, Value indices, Value rows) {
  Slot *array = n.inputs[0].slot;
  n.write(array,
          setRows(n, Item::ofList(n.inputs[0].value, n.inputs[0].length),
                  indices, rows, array->grows,
                  array->accumulates ? Combiner::Add : Combiner::Replace));
  return getFlow(n);
}

static Outputs importArraySplit(Call &n) {
  return writeArray(n, n.positions(sizeOf(n[2]), 0),
                    split(n, n[1], n.integers(2)));
}

static Outputs importPush(Call &n) {
  n.write(n.inputs[0].slot, append(n, n.inputs[0], asRow(n, n[1])));
  return n[1];
}

static Outputs importPop(Call &n) {
  Items parts = pop(n, getStack(n, {}, "elem_type"));
  n.write(n.inputs[0].slot, parts[0]);
  return parts[1];
}

constexpr OpRow kRows[] = {
    {"TensorListReserve", "?k",
     HLOC_GIVES(
         reserve(n, n.integer(1), getElementShape(n, 0), "element_dtype"))},
    {"EmptyTensorList", "??",
     HLOC_GIVES(reserve(n, 0, getElementShape(n, 0), "element_dtype"))},
    {"TensorListFromTensor", "r?", HLOC_GIVES(toList(n[0]))},
    {"TensorListStack", "l?", HLOC_GIVES(getListStack(n, 1))},
    {"TensorListGetItem", "l0?",
     HLOC_GIVES(getRow(n, getListStack(n, 2), n[1]))},
    {"TensorListGather", "l1?",
     HLOC_GIVES(getRows(n, getListStack(n, 2), n[1]))},
    {"TensorListSetItem", "l0t",
     HLOC_GIVES(setRows(n, n.inputs[0], n[1], asRow(n, n[2]),
                        n.getBool("resize_if_index_out_of_bounds")))},
    {"TensorListScatter", "r1?", importScatter},
    {"TensorListScatterV2", "r1?k", importScatter},
    {"TensorListScatterIntoExistingList", "lr1",
     HLOC_GIVES(setRows(n, n.inputs[0], n[2], n[1],
                        n.emitter.findIntegers(n[2]).has_value()))},
    {"TensorListPushBack", "lt",
     HLOC_GIVES(append(n, n.inputs[0], asRow(n, n[1])))},
    {"TensorListPopBack", "l?", HLOC_GIVES(pop(n, getListStack(n, 1))),
     "output_handle tensor"},
    {"TensorListResize", "lk",
     HLOC_GIVES(resize(n, n.inputs[0], n.integer(1)))},
    {"TensorListConcat TensorListConcatV2", "l_*",
     HLOC_GIVES(concatenate(n, getStack(n, {}, "element_dtype"))),
     "tensor lengths"},
    {"TensorListSplit", "r?i",
     HLOC_GIVES(toList(split(n, n[0], n.integers(2))))},
    {"TensorListLength", "l", HLOC_GIVES(getLength(n))},
    {"TensorListElementShape", "l", importElementShape},

    // The gradient of a branch takes what it needs from these.
    {"OptionalNone", "", HLOC_GIVES(Item::ofList(nullptr, 1))},
    {"OptionalFromValue", "t", HLOC_GIVES(toList(asRow(n, n[0])))},
    {"OptionalGetValue", "l",
     HLOC_GIVES(
         pop(n, getStack(n, n.getShape("output_shapes"), "output_types"))[1])},

    {"TensorArrayV3", "k", importArray, "handle flow"},
    {"TensorArrayGradV3", "at", importArrayGradient, "grad_handle flow_out"},
    {"TensorArrayReadV3", "a0t", HLOC_GIVES(getRow(n, getArrayStack(n), n[1]))},
    {"TensorArrayGatherV3", "a1t",
     HLOC_GIVES(getRows(n, getArrayStack(n), n[1]))},
    {"TensorArrayWriteV3", "a0tt",
     HLOC_GIVES(writeArray(n, n[1], asRow(n, n[2])))},
    {"TensorArrayScatterV3", "a1rt", HLOC_GIVES(writeArray(n, n[1], n[2]))},
    {"TensorArrayConcatV3", "at", HLOC_GIVES(concatenate(n, getArrayStack(n))),
     "value lengths"},
    {"TensorArraySplitV3", "arit", importArraySplit},
    {"TensorArraySizeV3", "at", HLOC_GIVES(getLength(n))},
    {"TensorArrayCloseV3 StackCloseV2", "_", HLOC_GIVES({})},
    {"StackV2", "?",
     HLOC_GIVES(Item{.kind = Item::Handle, .slot = addSlot(n, 0)})},
    {"StackPushV2", "at", importPush},
    {"StackPopV2", "a", importPop}};

ArrayRef<OpRow> getListOps() { return kRows; }

} // namespace hloc::tf
