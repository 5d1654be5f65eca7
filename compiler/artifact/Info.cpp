#include "compiler/artifact/Info.h"
#include "compiler/import/Signature.h"
#include "hloc/abi.h"
#include "ir/Annotations.h"

#include "llvm/IR/Module.h"
#include "llvm/Support/JSON.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

namespace hloc {

using llvm::json::Array;
using llvm::json::Object;

constexpr int kFormatVersion = 1;

/// Names come from the user's file and may be any bytes.
static std::string toText(const std::string &bytes) {
  return llvm::json::isUTF8(bytes) ? bytes : llvm::json::fixUTF8(bytes);
}

static Object describeTensor(const GraphTensor &tensor, int64_t position) {
  return Object{{"name", tensor.name},
                {"position", position},
                {"type", getSpelling(tensor.elementType)},
                {"shape", Array(tensor.shape)}};
}

static StringRef getLibrary(Routine routine) {
  switch (routine) {
  case Routine::Gemm:
    return "cuBLASLt";
  case Routine::Potrf:
    return "cuSOLVER";
  case Routine::Trsm:
    return "cuBLAS";
  }
  llvm_unreachable("not a routine");
}

static void describeProgram(const Program &program, Object &info) {
  auto add = [&](StringRef list, Object entry) {
    entry["target"] = program.target.name;
    info.getArray(list)->push_back(std::move(entry));
  };
  Array images;
  for (const GpuImage &image : program.gpuImages)
    images.push_back("sm_" + std::to_string(image.architecture) +
                     (image.isPtx ? " ptx" : " cubin"));
  info.getArray("targets")->push_back(
      Object{{"name", program.target.name},
             {"cpu_features", Array(program.target.cpu.features)},
             {"gpu_images", std::move(images)}});
  add("memory",
      Object{{"arena_bytes", program.getExtent(BufferKind::Temporary)},
             {"constant_bytes", program.getExtent(BufferKind::Constant)}});

  for (KernelInfo kernel : program.kernels.getKernels())
    add("kernels",
        Object{{"name", kernel.name},
               {"kind", stringifyKernelKind(kernel.fusion.getKind())},
               {"calls", kernel.numCalls},
               {"source", toText(describeOp(kernel.fusion))}});
  for (LibraryCallOp call : program.libraryCalls)
    add("library_calls",
        Object{{"name", toText(describeOp(call))},
               {"routine", stringifyRoutine(call.getRoutine())},
               {"library", getLibrary(call.getRoutine())}});
  program.function.get().walk([&](Operation *op) {
    if (isa<FusionOp, LibraryCallOp>(op))
      add("placement",
          Object{{"name", toText(describeOp(op))},
                 {"device", getInheritedAttr(op, kDeviceAttr)},
                 {"requested", nullptr},
                 {"reason", getInheritedAttr(op, kDeviceReasonAttr)}});
  });
}

void emitInfo(ArrayRef<Program> programs, StringRef name,
              llvm::Module &module) {
  Object info{{"format_version", kFormatVersion},
              {"name", name},
              {"compiler_version", HLOC_VERSION_STRING}};
  for (const char *list : {"inputs", "outputs", "targets", "memory", "kernels",
                           "library_calls", "placement"})
    info[list] = Array();
  func::FuncOp entry = programs[0].function.get();
  for (auto [i, input] : llvm::enumerate(getInputs(entry)))
    info.getArray("inputs")->push_back(
        describeTensor(input, getInputPosition(entry, i)));
  for (auto [i, output] : llvm::enumerate(getOutputs(entry)))
    info.getArray("outputs")->push_back(describeTensor(output, i));
  for (const Program &program : programs)
    describeProgram(program, info);

  std::string json;
  llvm::raw_string_ostream(json) << llvm::json::Value(std::move(info));
  llvm::Constant *bytes =
      llvm::ConstantDataArray::getString(module.getContext(), json);
  auto *global = new llvm::GlobalVariable(module, bytes->getType(), true,
                                          llvm::GlobalValue::PrivateLinkage,
                                          bytes, "info");
  global->setSection(HLOC_INFO_SECTION);
  global->setAlignment(llvm::Align(1));
  llvm::appendToCompilerUsed(module, global);
}

} // namespace hloc
