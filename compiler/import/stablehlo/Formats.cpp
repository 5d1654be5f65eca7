#include "compiler/import/stablehlo/Formats.h"
#include "compiler/import/frontend/Entries.h"
#include "compiler/import/frontend/FlattenSignature.h"
#include "compiler/import/frontend/Signature.h"
#include "compiler/import/hlo/Proto.h"
#include "compiler/import/hlo/Reader.h"
#include "compiler/import/jax/Exported.h"
#include "compiler/import/jax/Platforms.h"
#include "compiler/import/jax/SymbolicShapes.h"
#include "compiler/import/mhlo/Mhlo.h"
#include "compiler/import/refusals/ForeignFormats.h"
#include "compiler/import/refusals/Limits.h"
#include "compiler/import/screening/Screening.h"
#include "compiler/import/shapes/ScalarOps.h"
#include "compiler/import/sharding/Sharding.h"
#include "compiler/import/stablehlo/BooleanHex.h"
#include "compiler/import/vhlo/Reader.h"
#include "ir/hloc/Annotations.h"

#include "mlir/Parser/Parser.h"

namespace hloc {

namespace {
struct ModuleFrontend : Frontend {
  std::vector<GraphTensor> getInputs() const override {
    return hloc::getInputs(getEntry(*module));
  }
  std::vector<std::string> listOutputNames() const override {
    std::vector<std::string> names;
    for (const GraphTensor &output : getOutputs(getEntry(*module)))
      names.push_back(output.name);
    return names;
  }
  ModuleOp import(const CompileOptions &) override { return *module; }
  Shape listPlatforms(func::FuncOp entry, StringRef preferred) const override {
    return hloc::listPlatforms(entry, preferred);
  }
  void selectPlatform(func::FuncOp entry, int64_t number) const override {
    hloc::selectPlatform(entry, number);
  }

  OwningOpRef<ModuleOp> module;
};
} // namespace

/// JAX's compute_on("device_host").
static void readHostRequests(ModuleOp module) {
  module.walk([](Operation *op) {
    auto annotations =
        op->getAttrOfType<DictionaryAttr>("mhlo.frontend_attributes");
    auto kind = annotations ? annotations.getAs<StringAttr>("_xla_compute_type")
                            : nullptr;
    if (kind && kind == "host")
      op->setLoc(DeviceRequest{.device = "cpu"}.attachTo(op->getLoc()));
  });
}

/// What TensorFlow's converter says of its function's arguments.
static void readTensorflowNames(func::FuncOp entry) {
  for (BlockArgument input : entry.getArguments())
    if (auto name = entry.getArgAttrOfType<StringAttr>(
            input.getArgNumber(), "tf._user_specified_name"))
      input.setLoc(NameLoc::get(name, input.getLoc()));
}

static std::unique_ptr<Frontend> adopt(OwningOpRef<ModuleOp> module) {
  if (!module)
    return nullptr;
  func::FuncOp entry = getEntry(*module);
  if (!entry || entry.isExternal()) {
    emitError(module->getLoc())
        << "there is nothing to compile: name the entry function @main";
    return nullptr;
  }
  readTensorflowNames(entry);
  if (failed(hidePlatformIndex(entry)))
    return nullptr;
  flattenSignature(entry);
  if (failed(readSharding(entry)) || failed(describeSignature(entry)))
    return nullptr;
  readHostRequests(*module);
  readSymbolicShapes(entry);
  auto frontend = std::make_unique<ModuleFrontend>();
  frontend->module = std::move(module);
  return frontend;
}

template <auto read>
static std::unique_ptr<Frontend> readBinary(StringRef bytes, StringAttr path,
                                            const ReadOptions &) {
  return adopt(read(bytes, FileLineColLoc::get(path, 0, 0)));
}

template <auto read, TextSyntax syntax>
static std::unique_ptr<Frontend> readText(StringRef bytes, StringAttr path,
                                          const ReadOptions &) {
  StringRef text = skipByteOrderMark(bytes);
  if (failed(checkTextLimits(text, path, syntax)))
    return nullptr;
  return adopt(read(text, path));
}

static OwningOpRef<ModuleOp> readMlirText(StringRef text, StringAttr path) {
  std::optional<std::string> packed = packBooleanHex(text);
  auto module = parseSourceString<ModuleOp>(
      packed ? StringRef(*packed) : text,
      ParserConfig(path.getContext(), /*verifyAfterParse=*/false),
      path.getValue());
  if (!module || failed(convertMhlo(*module)))
    return nullptr;
  castIndexOperands(*module);
  return succeeded(screenModule(*module)) ? std::move(module) : nullptr;
}

static bool isText(StringRef bytes) { return !bytes.contains('\0'); }

const Format kBytecodeFormat = {"StableHLO bytecode", isBytecode,
                                readBinary<readPortableArtifact>};
const Format kJaxExportFormat = {"a jax.export file", isJaxExport,
                                 readBinary<readJaxExport>};
const Format kHloProtoFormat = {
    "an HLO proto", isHloProto,
    [](StringRef bytes, StringAttr path, const ReadOptions &) {
      return adopt(readHloProto(bytes, path));
    }};
const Format kHloTextFormat = {"HLO text",
                               [](StringRef bytes) {
                                 return isHloText(skipByteOrderMark(bytes)) &&
                                        isText(bytes);
                               },
                               readText<readHloText, TextSyntax::Hlo>};
const Format kStablehloTextFormat = {"StableHLO text", isText,
                                     readText<readMlirText, TextSyntax::Mlir>};

} // namespace hloc
