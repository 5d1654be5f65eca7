#include "compiler/import/hlo/Reader.h"
#include "compiler/import/extents/Bounds.h"
#include "compiler/import/hlo/Shardings.h"

#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"

#include <deque>
#include <map>

namespace hloc {
namespace hlo {
namespace {

/// The tables that say which line of Python made an instruction.
class StackFrames {
public:
  explicit StackFrames(Source &source) : source(source) {}

  void read(Scanner &scanner) {
    auto readTable = [&](StringRef title, function_ref<void(int64_t)> readRow) {
      if (scanner.acceptKeyword(title))
        while (!scanner.peek().empty() && llvm::isDigit(scanner.peek()[0]))
          readRow(scanner.readInteger());
    };
    readTable("FileNames",
              [&](int64_t id) { files[id] = scanner.readString(); });
    readTable("FunctionNames", [&](int64_t) { scanner.readString(); });
    readTable("FileLocations", [&](int64_t id) {
      Fields row = Fields::readBraced(source, scanner);
      lines[id] = FileLineColLoc::get(
          source.getContext(), files[row.takeInteger("file_name_id", 0)],
          row.takeInteger("line", 0), row.takeInteger("column", 0));
    });
    readTable("StackFrames", [&](int64_t id) {
      Fields row = Fields::readBraced(source, scanner);
      frames[id] = lines[row.takeInteger("file_location_id", 0)];
    });
  }

  /// The name and line in an instruction's metadata, else `inFile`.
  Location locate(Fields &fields, Location inFile) {
    if (!fields.has("metadata"))
      return inFile;
    Scanner scanner = fields.take("metadata");
    Fields metadata = Fields::readBraced(source, scanner);
    MLIRContext *context = source.getContext();
    Location loc = inFile;
    if (FileLineColLoc line = frames[metadata.takeInteger("stack_frame_id", 0)])
      loc = line;
    else if (metadata.has("source_file"))
      loc = FileLineColLoc::get(context,
                                metadata.take("source_file").readString(),
                                metadata.takeInteger("source_line", 0), 0);
    if (!metadata.has("op_name"))
      return loc;
    return NameLoc::get(
        StringAttr::get(context, metadata.take("op_name").readString()), loc);
  }

private:
  Source &source;
  std::map<int64_t, std::string> files;
  std::map<int64_t, FileLineColLoc> lines, frames;
};

struct Computation {
  func::FuncOp function;
  /// A tuple of them all.
  HloShape parameters;
  HloShape result;
};

class ModuleReader {
public:
  ModuleReader(StringRef text, StringAttr path, FindLiteral findLiteral)
      : source(text, path, /*isSpelled=*/bool(findLiteral)),
        scanner(source, text), frames(source), builder(path.getContext()),
        findLiteral(findLiteral) {}

  OwningOpRef<ModuleOp> read() {
    const char *start = scanner.peek().begin();
    OwningOpRef<ModuleOp> module = ModuleOp::create(source.locate(start));
    if (scanner.acceptKeyword("HloModule"))
      scanner.readName();
    Fields options = Fields::readTrailing(source, scanner, start);
    frames.read(scanner);

    // Unless one is marked, the last computation is the entry.
    Computation entry;
    bool hasEntry = false;
    while (!scanner.peek().empty()) {
      bool isEntry = scanner.acceptKeyword("ENTRY");
      if (isEntry && hasEntry)
        scanner.fail("only one computation may be the ENTRY");
      Computation computation = readComputation(*module);
      if (!hasEntry)
        entry = std::move(computation);
      hasEntry |= isEntry;
    }
    if (!entry.function)
      scanner.fail("expected a computation");
    if (!source.isGood())
      return nullptr;
    entry.function.setName("main");
    entry.function.setPublic();
    readDonations(options, entry);
    for (auto [field, name] :
         {std::pair("num_partitions", "mhlo.num_partitions"),
          std::pair("replica_count", "mhlo.num_replicas")})
      if (options.has(field))
        module.get()->setAttr(
            name, builder.getI64IntegerAttr(options.takeInteger(field)));
    for (NamedAttribute meshes : takeShardings(source, options, 1)[0])
      module.get()->setAttr(meshes.getName(), meshes.getValue());
    takeBounds(*module);
    if (!source.isGood() || failed(verify(*module)))
      return nullptr;
    return module;
  }

private:
  Computation readComputation(ModuleOp module) {
    StringRef name = scanner.readName();
    if (functions.contains(name))
      source.fail(name.begin(), "'" + name + "' is defined twice");
    // The parameters and the root repeat all that a signature says.
    if (scanner.accept("(")) {
      scanner.readItems(")", [&] {
        scanner.readName();
        scanner.expect(":");
        scanner.readShape();
      });
      scanner.expect("->");
      scanner.readShape();
    }
    builder.setInsertionPointToEnd(module.getBody());
    // With its '%', no name can be taken for @main.
    auto function = func::FuncOp::create(builder, source.locate(name.begin()),
                                         ("%" + name).str(),
                                         builder.getFunctionType({}, {}));
    function.setPrivate();
    builder.setInsertionPointToEnd(function.addEntryBlock());

    nodes.clear();
    parameters.clear();
    const Node *root = nullptr;
    bool hasRoot = false;
    scanner.expect("{");
    do {
      bool isRoot = scanner.acceptKeyword("ROOT");
      if (isRoot && hasRoot)
        scanner.fail("only one instruction may be the ROOT");
      const Node *node = readInstruction();
      root = hasRoot ? root : node;
      hasRoot |= isRoot;
    } while (source.isGood() && !scanner.accept("}"));
    Fields::readTrailing(source, scanner, name.begin());
    if (!parameters.empty() &&
        (parameters.begin()->first != 0 ||
         size_t(parameters.rbegin()->first) != parameters.size() - 1))
      source.fail(name.begin(),
                  "the parameters must be numbered from 0, without gaps");
    if (!source.isGood())
      return {};

    func::ReturnOp::create(builder, function.getLoc(), root->values);
    Computation computation = {function, {}, root->shape};
    // They were added in the order in which the file has them.
    Block &body = function.front();
    unsigned count = body.getNumArguments();
    SmallVector<DictionaryAttr> attrs;
    for (auto [number, node] : parameters) {
      computation.parameters.elements.push_back(node->shape);
      for (Value value : node->values) {
        value.replaceAllUsesWith(
            body.addArgument(value.getType(), value.getLoc()));
        attrs.push_back(shardings.lookup(value));
      }
    }
    body.eraseArguments(0, count);
    function.setType(builder.getFunctionType(body.getArgumentTypes(),
                                             computation.result.flatten()));
    function.setAllArgAttrs(attrs);
    functions[name] = function;
    return computation;
  }

  /// Null after an error.
  const Node *readInstruction() {
    StringRef name = scanner.readName();
    auto [entry, isNew] = nodes.try_emplace(name);
    if (!isNew)
      source.fail(name.begin(), "'" + name + "' is defined twice");
    Node &node = entry->second;
    scanner.expect("=");
    node.shape = scanner.readShape();
    StringRef opcode = scanner.readName();
    scanner.expect("(");
    if (!source.isGood())
      return nullptr;
    Location inFile = source.locate(name.begin());
    if (opcode == "parameter") {
      readParameter(node, name, inFile);
    } else if (opcode == "constant") {
      readConstant(node.shape, inFile, node.values);
      scanner.expect(")");
      Fields::readTrailing(source, scanner, opcode.begin());
    } else {
      readOperation(node, opcode, inFile);
    }
    return source.isGood() ? &node : nullptr;
  }

  /// It is named as in its metadata, else "x" for "x.3".
  void readParameter(Node &node, StringRef name, Location inFile) {
    if (!parameters.emplace(scanner.readInteger(), &node).second)
      source.fail(name.begin(), "another parameter has this number");
    scanner.expect(")");
    Fields fields = Fields::readTrailing(source, scanner, name.begin());
    Location loc = frames.locate(fields, inFile);
    auto [stem, suffix] = name.rsplit('.');
    if (!isa<NameLoc>(loc) && !name.starts_with("Arg_"))
      loc = NameLoc::get(builder.getStringAttr(
                             llvm::all_of(suffix, llvm::isDigit) ? stem : name),
                         inFile);
    for (Type type : node.shape.flatten())
      node.values.push_back(builder.getBlock()->addArgument(type, loc));
    for (auto [value, attrs] : llvm::zip(
             node.values, takeShardings(source, fields, node.values.size())))
      shardings[value] = attrs;
  }

  ElementsAttr readValue(RankedTensorType type) {
    if (!findLiteral || !scanner.accept("@"))
      return readLiteral(scanner, type);
    ElementsAttr value = findLiteral(scanner.readInteger(), type);
    if (!value)
      scanner.fail("the constant's data does not fit its type");
    return value;
  }

  void readConstant(const HloShape &shape, Location loc, Values &values) {
    if (auto type = dyn_cast_if_present<RankedTensorType>(shape.type)) {
      if (ElementsAttr value = readValue(type))
        values.push_back(ConstantOp::create(builder, loc, value));
      return;
    }
    if (!shape.isTuple())
      scanner.fail("a token cannot be a constant");
    scanner.expect("(");
    for (auto [position, element] : llvm::enumerate(shape.elements)) {
      if (position > 0)
        scanner.expect(",");
      readConstant(element, loc, values);
    }
    scanner.expect(")");
  }

  void readOperation(Node &node, StringRef opcode, Location inFile) {
    SmallVector<const Node *> operands;
    std::deque<Node> elements;
    scanner.readItems(")", [&] {
      if (scanner.isAtShape())
        scanner.readShape();
      StringRef name = scanner.readName();
      auto found = nodes.find(name);
      if (found == nodes.end() || &found->second == &node)
        return source.fail(name.begin(),
                           "no instruction '" + name + "' comes before this");
      operands.push_back(&found->second);
      // `%x#1` is an element of a tuple.
      while (scanner.accept("#")) {
        std::optional<Node> element =
            operands.back()->getElement(scanner.readInteger());
        if (!element)
          return source.fail(name.begin(),
                             "'" + name + "' has no such element");
        operands.back() = &elements.emplace_back(std::move(*element));
      }
    });
    Fields fields = Fields::readTrailing(source, scanner, opcode.begin());
    // What a fusion calls has full names, which must not be joined to its own.
    Location origin =
        opcode == "fusion" ? inFile : frames.locate(fields, inFile);
    if (!source.isGood())
      return;
    Block *block = builder.getBlock();
    Operation *last = block->empty() ? nullptr : &block->back();
    Instruction instruction = {
        source, functions,  {builder, source.blame(opcode.begin(), inFile)},
        opcode, node.shape, operands,
        fields};
    node.values = translate(instruction);
    if (!llvm::equal(ValueRange(node.values).getTypes(), node.shape.flatten()))
      instruction.fail("does not give the shape that is written before it");

    // Checked one by one, so that an error has the line of this file.
    for (Operation &op : llvm::make_range(last ? std::next(last->getIterator())
                                               : block->begin(),
                                          block->end())) {
      if (source.isGood() && failed(verify(&op)))
        source.stop();
      op.walk([&](Operation *inner) { inner->setLoc(inFile); });
      op.setLoc(origin);
    }
    keepShardings(instruction, node.values, last);
  }

  /// `{1,0}`: the position of that array among all of `shape`.
  static size_t readPosition(Scanner &text, const HloShape *shape) {
    auto [position, part] = shape->findPart(text.readList());
    if (!part)
      text.fail("there is no such element to donate");
    return position;
  }

  /// `input_output_alias={ {3}: (0, {}, may-alias) }, buffer_donor={ (1, {}) }`
  void readDonations(Fields &options, Computation &entry) {
    const HloShape &inputs = entry.parameters;
    auto mark = [&](Scanner &text, StringRef name, Attribute value) {
      text.expect("(");
      size_t number = text.readInteger();
      if (number >= inputs.elements.size())
        return text.fail("there is no such parameter to donate");
      text.expect(",");
      size_t input = inputs.getOffset(number) +
                     readPosition(text, &inputs.elements[number]);
      if (text.accept(","))
        text.readName();
      text.expect(")");
      if (input < entry.function.getNumArguments())
        entry.function.setArgAttr(input, name, value);
    };
    if (options.has("input_output_alias")) {
      Scanner text = options.take("input_output_alias");
      text.expect("{");
      text.readItems("}", [&] {
        size_t output = readPosition(text, &entry.result);
        text.expect(":");
        mark(text, "tf.aliasing_output", builder.getI32IntegerAttr(output));
      });
    }
    if (options.has("buffer_donor")) {
      Scanner text = options.take("buffer_donor");
      text.expect("{");
      text.readItems("}", [&] {
        mark(text, "jax.buffer_donor", builder.getBoolAttr(true));
      });
    }
  }

  Source source;
  Scanner scanner;
  StackFrames frames;
  OpBuilder builder;
  FindLiteral findLiteral;
  llvm::StringMap<func::FuncOp> functions;
  /// Of the computation being read.
  llvm::StringMap<Node> nodes;
  std::map<int64_t, const Node *> parameters;
  DenseMap<Value, DictionaryAttr> shardings;
};

} // namespace
} // namespace hlo

bool isHloText(StringRef text) {
  while ((text = text.ltrim()).starts_with("//"))
    text = text.substr(text.find('\n'));
  return text.starts_with("HloModule") || text.starts_with("ENTRY");
}

OwningOpRef<ModuleOp> readHloText(StringRef text, StringAttr path) {
  return hlo::ModuleReader(text, path, nullptr).read();
}

OwningOpRef<ModuleOp> readSpelledHlo(StringRef text, StringAttr path,
                                     FindLiteral findLiteral) {
  return hlo::ModuleReader(text, path, findLiteral).read();
}

} // namespace hloc
