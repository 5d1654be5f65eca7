#include "compiler/import/Import.h"
#include "compiler/import/mhlo/Mhlo.h"
#include "compiler/import/onnx/Importer.h"
#include "compiler/import/refusals/ForeignFormats.h"
#include "compiler/import/shapes/ScalarOps.h"
#include "compiler/import/sharding/Sharding.h"
#include "compiler/import/stablehlo/Formats.h"
#include "compiler/import/tensorflow/Importer.h"
#include "compiler/import/torch/Importer.h"
#include "ir/chlo/Chlo.h"
#include "ir/hloc/Hloc.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

#include <filesystem>

namespace hloc {

/// The first that recognizes a file reads it. An HLO proto begins as a GraphDef
/// does.
constexpr const Format *kFormats[] = {&torch::kFormat,  &onnx::kFormat,
                                      &kHloProtoFormat, &tf::kFormat,
                                      &kBytecodeFormat, &kJaxExportFormat,
                                      &kHloTextFormat,  &kStablehloTextFormat};

void registerDialects(DialectRegistry &registry) {
  registry.insert<func::FuncDialect, StablehloDialect, chlo::ChloDialect,
                  HlocDialect, quant::QuantDialect>();
  registerMhloDialect(registry);
  registerShardingDialect(registry);
  registerScalarDialects(registry);
}

llvm::Expected<std::string> findModelFile(const std::string &path) {
  if (!llvm::sys::fs::is_directory(path))
    return path;
  SmallVector<StringRef> names;
  for (const Format *format : kFormats)
    llvm::append_range(names, format->filesInFolder);
  for (StringRef name : names)
    if (std::string file = std::filesystem::path(path) / name.str();
        llvm::sys::fs::exists(file))
      return file;
  return llvm::createStringError("this is a folder, but holds no " +
                                 llvm::join(names, " or "));
}

static void refuseUnrecognized(Location loc) {
  InFlightDiagnostic error = emitError(loc) << "this is not ";
  for (const Format *format : llvm::drop_end(kFormats))
    error << format->name << ", ";
  error << "or " << ArrayRef(kFormats).back()->name;
  error.attachNote()
      << "in JAX, write jax.export.export(f)(*args).serialize() to a file";
}

static LogicalResult checkFlags(const Format &format,
                                const ReadOptions &options, Location loc) {
  for (const std::string &flag : llvm::make_first_range(options.flags))
    if (!llvm::is_contained(format.flags, flag)) {
      InFlightDiagnostic error = emitError(loc);
      error << flag << " does not apply to " << format.name;
      for (const Format *other : kFormats)
        if (llvm::is_contained(other->flags, flag))
          error.attachNote() << "it is for " << other->name;
      return error;
    }
  return success();
}

std::unique_ptr<Frontend> readModel(StringRef bytes, StringAttr path,
                                    const ReadOptions &options) {
  MLIRContext &context = *path.getContext();
  // Exports carry attributes of dialects that are not ours.
  context.allowUnregisteredDialects();
  context.loadDialect<func::FuncDialect, StablehloDialect, chlo::ChloDialect,
                      HlocDialect>();
  Location loc = FileLineColLoc::get(path, 0, 0);
  if (bytes.empty()) {
    emitError(loc) << "there is nothing to compile: the file is empty";
    return nullptr;
  }
  // A .pt2 file is a zip archive, and has others inside.
  if (!torch::kFormat.recognizes(bytes) &&
      failed(refuseForeignFormat(bytes, loc)))
    return nullptr;
  for (const Format *format : kFormats)
    if (format->recognizes(bytes))
      return succeeded(checkFlags(*format, options, loc))
                 ? format->read(bytes, path, options)
                 : nullptr;
  refuseUnrecognized(loc);
  return nullptr;
}

} // namespace hloc
