// Builds StableHLO ops straight from the bytes. MLIR's own reader would need a
// dialect of every op version, copies each constant, and trusts its input.

#include "compiler/import/vhlo/Reader.h"
#include "compiler/import/refusals/Refusals.h"
#include "compiler/import/screening/Screening.h"
#include "compiler/import/shapes/ScalarOps.h"
#include "compiler/import/vhlo/Ops.h"
#include "compiler/import/vhlo/Properties.h"

#include "mlir/Bytecode/Encoding.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/SaveAndRestore.h"

namespace hloc {
namespace vhlo {

using namespace mlir::bytecode;

constexpr unsigned kMaxRegionDepth = 256;
/// Those whose ops a file may have.
constexpr StringLiteral kDialects[] = {"arith",     "builtin", "chlo",
                                       "func",      "sdy",     "shape",
                                       "stablehlo", "tensor",  "vhlo"};

constexpr StringLiteral kShardyOps[] = {
    "constant", "manual_computation", "mesh", "reshard", "sharding_constraint"};

namespace {
class OpReader {
public:
  OpReader(const Container &file, MLIRContext &context)
      : file(file), context(context), decoder(file, context) {}

  void readBlock(Cursor &cursor, Block &block) {
    auto [numOps, hasArguments] = cursor.readFlagged();
    if (cursor.checkCount(numOps) > uint64_t(opsLeft))
      cursor.fail(describeOpLimit());
    opsLeft -= cursor.isGood() ? int64_t(numOps) : 0;
    if (hasArguments)
      readArguments(cursor, block);
    for (; numOps > 0 && cursor.isGood(); --numOps)
      readOp(cursor, block);
  }

private:
  void define(const Cursor &cursor, Value value) {
    if (nextValue == values.size())
      cursor.fail("a region's values are miscounted");
    else
      values[nextValue++] = value;
  }

  Value readOperand(Cursor &cursor) const {
    Value value = cursor.lookUp(values, cursor.readNumber());
    if (!value)
      cursor.fail("a value is used before it is defined");
    return value;
  }

  static void skipUseOrders(Cursor &cursor, size_t numValues) {
    for (uint64_t left = numValues > 1 ? cursor.readCount() : 1; left > 0;
         --left) {
      if (numValues > 1)
        cursor.readNumber();
      for (uint64_t uses = cursor.checkCount(cursor.readFlagged().first);
           uses > 0; --uses)
        cursor.readNumber();
    }
  }

  void readArguments(Cursor &cursor, Block &block) {
    for (uint64_t left = cursor.readCount(); left > 0; --left) {
      auto [index, hasLoc] = file.version >= kElideUnknownBlockArgLocation
                                 ? cursor.readFlagged()
                                 : std::pair(cursor.readNumber(), true);
      Type type = decoder.getType(cursor, index);
      if (!type)
        return;
      define(cursor,
             block.addArgument(type, hasLoc ? decoder.readLocation(cursor)
                                            : UnknownLoc::get(&context)));
    }
    if (file.version >= kUseListOrdering && cursor.readByte())
      skipUseOrders(cursor, block.getNumArguments());
  }

  void readRegion(Cursor &cursor, Region &region) {
    uint64_t numBlocks = cursor.readNumber();
    if (numBlocks > 1)
      cursor.fail("a region has several blocks");
    if (depth > kMaxRegionDepth)
      cursor.fail("regions are nested more than " + Twine(kMaxRegionDepth) +
                  " deep");
    if (numBlocks == 0 || !cursor.isGood())
      return;
    size_t first = values.size();
    llvm::SaveAndRestore next(nextValue, first);
    llvm::SaveAndRestore deeper(depth, depth + 1);
    values.resize(first + cursor.readCount());
    readBlock(cursor, region.emplaceBlock());
    values.resize(first);
  }

  /// Isolated regions number their values afresh, in a section of their own.
  void readRegions(Cursor &cursor, Operation *op, bool isIsolated) {
    std::vector<Value> outer;
    if (isIsolated)
      std::swap(outer, values);
    bool hasSection = isIsolated && file.version >= kLazyLoading;
    Cursor section =
        cursor.over(hasSection ? file.readSection(cursor).second : "");
    for (Region &region : op->getRegions())
      readRegion(hasSection ? section : cursor, region);
    if (isIsolated)
      std::swap(outer, values);
  }

  ArrayRef<StringRef> getPropertyNames(OpName op) {
    if (op.dialect != "vhlo")
      return {};
    auto [entry, isNew] = propertyNames.try_emplace(op.name);
    if (isNew)
      entry->second = *getAttributeNames(op.name);
    return entry->second;
  }

  NamedAttrList readAttributes(Cursor &cursor, OpName op, uint8_t parts) {
    NamedAttrList attributes;
    if (parts & OpEncodingMask::kHasAttrs)
      attributes = decoder.readAttribute<DictionaryAttr>(cursor);
    ArrayRef<StringRef> names = getPropertyNames(op);
    if (parts & OpEncodingMask::kHasProperties) {
      Cursor stored =
          cursor.over(cursor.lookUp(file.properties, cursor.readNumber()));
      // Those of a module, and Shardy's others, change no result.
      if (op.dialect == "sdy" ? llvm::is_contained(kShardyOps, op.name)
                              : op.dialect != "vhlo" && op.dialect != "builtin")
        readProperties(stored, op, decoder, attributes);
      for (StringRef name : names) {
        if (Attribute value = decoder.readAttribute(stored))
          attributes.set(name, value);
        cursor.locateUnknown(", in '" + name + "' of 'vhlo." + op.name + "',");
      }
    }
    if (!llvm::all_of(names,
                      [&](StringRef name) { return attributes.get(name); }) ||
        failed(op.dialect == "vhlo"
                   ? upgradeAttributes(op.name.rsplit('_').first, attributes,
                                       &context)
                   : upgradeLists(attributes, &context)))
      cursor.fail("an op '" + op.name + "' has malformed attributes");
    return attributes;
  }

  static std::string getNewName(OpName op, Operation *parent) {
    if (op.dialect != "vhlo")
      return (op.dialect + "." + op.name).str();
    StringRef name = op.name.rsplit('_').first;
    bool isFunc = name == "func" || name == "call" ||
                  (name == "return" && isa_and_present<func::FuncOp>(parent));
    return ((isFunc ? "func." : "stablehlo.") + name).str();
  }

  void readOp(Cursor &cursor, Block &block) {
    OpName name = cursor.lookUp(file.opNames, cursor.readNumber());
    uint8_t parts = cursor.readByte();
    if (parts & OpEncodingMask::kHasSuccessors)
      cursor.fail("a region has several blocks");
    if (!cursor.isGood())
      return;
    OperationState state(decoder.readLocation(cursor),
                         getNewName(name, block.getParentOp()));
    state.attributes = readAttributes(cursor, name, parts);
    if (parts & OpEncodingMask::kHasResults)
      state.addTypes(decoder.readTypes(cursor));
    if (parts & OpEncodingMask::kHasOperands)
      state.addOperands(cursor.readList([&] { return readOperand(cursor); }));
    if (parts & OpEncodingMask::kHasUseListOrders)
      skipUseOrders(cursor, state.types.size());
    auto [numRegions, isIsolated] = parts & OpEncodingMask::kHasInlineRegions
                                        ? cursor.readFlagged()
                                        : std::pair(uint64_t(0), false);
    for (uint64_t left = cursor.checkCount(numRegions); left > 0; --left)
      state.addRegion();
    cursor.locateUnknown(", in '" + name.dialect + "." + name.name + "',");
    if (!cursor.isGood())
      return;

    Operation *op = Operation::create(state);
    block.push_back(op);
    // An op drops an attribute of the wrong kind, as if it were absent.
    for (NamedAttribute attribute : state.attributes)
      if (!op->getAttr(attribute.getName()))
        cursor.fail("an op '" + name.name + "' has a malformed attribute '" +
                    attribute.getName().getValue() + "'");
    for (Value result : op->getResults())
      define(cursor, result);
    readRegions(cursor, op, isIsolated);
  }

  const Container &file;
  MLIRContext &context;
  Decoder decoder;
  llvm::StringMap<SmallVector<StringRef>> propertyNames;
  /// Those of the open regions, up to the nearest isolated one.
  std::vector<Value> values;
  size_t nextValue = 0;
  unsigned depth = 0;
  int64_t opsLeft = kMaxGraphOps;
};
} // namespace

static std::string escape(StringRef text) {
  std::string printable;
  llvm::raw_string_ostream(printable).write_escaped(text);
  return printable;
}

/// All of them at once, from the file's table of names.
static void failOnUnknownOps(const Container &file, const Cursor &cursor) {
  SmallVector<std::string> unknown;
  for (OpName op : file.opNames)
    if (op.dialect == "vhlo" && !getAttributeNames(op.name))
      unknown.push_back(("'vhlo." + op.name + "'").str());
  if (!unknown.empty())
    cursor.failOnUnknown((unknown.size() == 1 ? "op " : "each of the ops ") +
                         llvm::join(unknown, ", "));
}

/// Loads the dialects of the file's ops, or fails on one that is not among
/// ours.
static LogicalResult loadDialects(const Container &file, Location loc) {
  for (OpName op : file.opNames) {
    if (llvm::is_contained(kDialects, op.dialect)) {
      loc.getContext()->getOrLoadDialect(op.dialect);
      continue;
    }
    InFlightDiagnostic error = emitError(loc);
    error << "op '" << escape(op.dialect) << "." << escape(op.name)
          << "' is not supported in bytecode";
    error.attachNote() << (op.dialect == "mhlo"
                               ? "save the module as text"
                               : "lower the module to StableHLO first");
    return error;
  }
  return success();
}

} // namespace vhlo

OwningOpRef<ModuleOp> readPortableArtifact(StringRef bytes, Location loc) {
  vhlo::Problem problem;
  vhlo::Cursor cursor(bytes, problem);
  vhlo::Container file;
  file.start = bytes.data();
  if (!isBytecode(cursor.readBytes(4)))
    cursor.fail("it does not begin as MLIR bytecode does");
  file.version = cursor.readNumber();
  // Any version is attempted: VHLO never changes what it has once released.
  StringRef producer = cursor.readTerminated();
  if (file.version > bytecode::kVersion)
    cursor.failOnUnknown("version " + Twine(file.version) +
                         " of MLIR's encoding");
  file.readSections(cursor);
  vhlo::failOnUnknownOps(file, cursor);
  if (cursor.isGood() && failed(vhlo::loadDialects(file, loc)))
    return nullptr;

  Block top;
  vhlo::Cursor operations = cursor.over(file.operations);
  vhlo::OpReader(file, *loc.getContext()).readBlock(operations, top);
  if (!llvm::hasSingleElement(top) || !isa<ModuleOp>(top.front()))
    cursor.fail("it does not hold one module");
  if (!cursor.isGood()) {
    using vhlo::escape;
    if (problem.isUnknown)
      emitError(loc, describeUnknown(escape(problem.text))).attachNote()
          << "the file was written as " << escape(producer);
    else
      emitError(loc) << "the StableHLO bytecode is truncated or damaged: "
                     << escape(problem.text);
    return nullptr;
  }
  OwningOpRef<ModuleOp> module = cast<ModuleOp>(top.front());
  module->getOperation()->remove();
  castIndexOperands(*module);
  if (failed(screenModule(*module)))
    return nullptr;
  return module;
}

} // namespace hloc
