#include "compiler/artifact/Info.h"
#include "compiler/artifact/CpuWork.h"
#include "compiler/artifact/EntrySizes.h"
#include "compiler/artifact/HandlerTables.h"
#include "compiler/artifact/Probing.h"
#include "compiler/artifact/Sharded.h"
#include "compiler/artifact/Variables.h"
#include "compiler/import/frontend/Signature.h"
#include "hloc/abi.h"
#include "ir/base/ElementTypes.h"
#include "ir/hloc/Annotations.h"
#include "ir/hloc/ShardingOps.h"
#include "passes/fusion/Groups.h"
#include "passes/placement/Report.h"
#include "support/Shard.h"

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

static Object describeTensor(const GraphTensor &tensor, int64_t position,
                             const VaryingAxes &axes = {}) {
  Object described{{"name", toText(tensor.name)},
                   {"position", position},
                   {"type", getSpelling(tensor.elementType)},
                   {"shape", Array(tensor.shape)}};
  Array dims;
  for (auto [row, text] : llvm::zip(axes.rows, axes.texts))
    dims.push_back(row ? llvm::json::Value(toText(text.str())) : nullptr);
  if (!dims.empty())
    described["dims"] = std::move(dims);
  if (!tensor.cuts.empty()) {
    Shard shard(tensor.shape, 1, Cuts(tensor.cuts), 0);
    described["shard"] =
        Array(llvm::map_range(llvm::seq(tensor.shape.size()),
                              [&](size_t dim) { return shard.getDim(dim); }));
  }
  return described;
}

static StringRef getLibrary(LibraryCallOp call) {
  if (!isOnGpu(call))
    return "LAPACK";
  switch (call.getRoutine()) {
  case Routine::Gemm:
  case Routine::GemmBias:
    return "cuBLASLt";
  case Routine::Collective:
  case Routine::CollectiveWait:
    return "NCCL";
  case Routine::Trsm:
    return "cuBLAS";
  case Routine::Fft:
    return "cuFFT";
  default:
    return call.getRoutine() >= Routine::ConvForward ? "cuDNN" : "cuSOLVER";
  }
}

SmallVector<StringRef> listLibraries(ArrayRef<Program> programs) {
  SetVector<StringRef> names;
  for (const Program &program : programs)
    for (LibraryCallOp call : program.libraryCalls)
      if (isOnGpu(call) || !isCollective(call))
        names.insert(getLibrary(call));
  return llvm::to_vector(names);
}

static int64_t countBytes(const Program &program, BufferKind kind,
                          StringRef device) {
  int64_t bytes = 0;
  for (BufferAttr buffer : program.buffers)
    if (buffer.getKind() == kind && buffer.getDevice() == device)
      bytes += buffer.getSize();
  return bytes;
}

/// Of the buffers that a session keeps for inputs and outputs whose shape
/// varies.
static int64_t countVaryingBytes(const Program &program, StringRef device) {
  func::FuncOp function = program.function.get();
  int64_t bytes = 0;
  for (BufferAttr buffer : program.buffers) {
    bool varies =
        buffer.getKind() == BufferKind::Input
            ? bool(function.getArgAttr(buffer.getPlace(), kShapeAttr))
            : buffer.getKind() == BufferKind::Output &&
                  function.getResultAttr(buffer.getPlace(), kShapeAttr);
    if (varies && buffer.getDevice() == device)
      bytes += buffer.getSize();
  }
  return bytes;
}

static Object describeTarget(ArrayRef<Program> programs) {
  Array images;
  for (const GpuImage &image : programs[0].gpuImages)
    images.push_back("sm_" + std::to_string(image.architecture) +
                     (image.isPtx ? " ptx" : " cubin"));
  return Object{{"name", programs[0].target.name},
                {"cpu_features", Array(programs[0].target.cpu.features)},
                {"devices", Array(listDevices(programs))},
                {"gpu_images", std::move(images)}};
}

static Object describeEntry(func::FuncOp entry) {
  Array inputs, outputs, dimensions;
  for (auto [i, input] : llvm::enumerate(getInputs(entry)))
    inputs.push_back(describeTensor(input, getInputPosition(entry, i),
                                    VaryingAxes(entry.getArgAttrDict(i))));
  for (auto [i, output] : llvm::enumerate(getOutputs(entry))) {
    Object described =
        describeTensor(output, i, VaryingAxes(entry.getResultAttrDict(i)));
    if (int64_t input = getDonatedInput(entry, i); input >= 0)
      described["donated_input"] = input;
    outputs.push_back(std::move(described));
  }
  for (const auto &dimension : EntrySizes(entry).dimensions)
    dimensions.push_back(Object{{"name", toText(dimension.name.str())},
                                {"min", dimension.range.min},
                                {"max", dimension.range.max}});
  return Object{{"name", toText(entry.getName().str())},
                {"inputs", std::move(inputs)},
                {"outputs", std::move(outputs)},
                {"dimensions", std::move(dimensions)}};
}

/// Of its operands and results, whether or not it touches all of each.
static int64_t countTensorBytes(Operation *launch) {
  return llvm::sum_of(
      llvm::map_range(getOperandsAndResults(launch), getTensorBytes),
      int64_t{0});
}

static Array describeRegisters(ArrayRef<GpuImage> images, StringRef kernel) {
  Array uses;
  for (const GpuImage &image : images)
    if (auto use = image.registers.find(kernel); use != image.registers.end())
      uses.push_back(
          Object{{"architecture", "sm_" + std::to_string(image.architecture)},
                 {"registers", use->second.registers},
                 {"spilled_bytes", use->second.spilledBytes}});
  return uses;
}

static void describeProgram(const Program &program, ArrayRef<GpuImage> images,
                            Object &info) {
  func::FuncOp function = program.function.get();
  auto add = [&](StringRef list, Object entry) {
    entry["target"] = program.target.name;
    entry["entry"] = toText(function.getName().str());
    info.getArray(list)->push_back(std::move(entry));
  };
  for (StringRef device : listDevices(program))
    add("memory",
        Object{
            {"device", device},
            {"arena_bytes", program.getArenaSize(device)},
            {"varying_bytes", countVaryingBytes(program, device)},
            {"constant_bytes",
             countBytes(program, BufferKind::Constant, device)},
            {"variable_bytes",
             countBytes(program, BufferKind::Variable, device)},
            {"input_bytes", countBytes(program, BufferKind::Input, device)},
            {"output_bytes", countBytes(program, BufferKind::Output, device)}});

  for (KernelInfo kernel : program.kernels.getKernels())
    add("kernels", Object{{"name", kernel.name},
                          {"assembled", describeRegisters(images, kernel.name)},
                          {"kind", cast<Launch>(kernel.launch).getKindName()},
                          {"calls", kernel.numCalls},
                          {"bytes", countTensorBytes(kernel.launch)},
                          {"source", toText(describeOp(kernel.launch))}});
  for (Object &step : describeCpuSteps(program))
    add("cpu_steps", std::move(step));
  for (LibraryCallOp call : program.libraryCalls)
    if (call.getRoutine() == Routine::Collective)
      add("collectives", describeCollective(call, toText(describeOp(call))));
    else if (!isCollective(call))
      add("library_calls",
          Object{{"name", toText(describeOp(call))},
                 {"routine", stringifyRoutine(call.getRoutine())},
                 {"library", getLibrary(call)}});
  for (const PlacedNode &node : listPlacedNodes(function))
    add("placement",
        Object{{"name", toText(node.name)},
               {"device", node.device},
               {"requested", node.requested.empty()
                                 ? llvm::json::Value(nullptr)
                                 : llvm::json::Value(toText(node.requested))},
               {"reason", toText(node.reason)},
               {"runs", node.runs},
               {"copied_to", Array(node.copiedTo)}});
  for (const Transfer &transfer : listTransfers(function))
    add("copies", Object{{"value", toText(transfer.value)},
                         {"from", transfer.from},
                         {"to", transfer.to}});
}

static void describeProbes(func::FuncOp function, Array &list) {
  for (const ProbedTensor &probe : listProbes(function))
    if (probe.isWatchable)
      list.push_back(Object{
          {"entry", toText(function.getName().str())},
          {"name", probe.name},
          {"occurrence", probe.occurrence},
          {"op", probe.op},
          {"location", probe.location},
          {"outputs", Array(probe.outputs)},
          {"type", getSpelling(*getAbiType(probe.type.getElementType()))},
          {"shape", Array(probe.type.getShape())}});
}

void emitInfo(ArrayRef<Program> programs, StringRef name, StringRef trees,
              llvm::Module &module) {
  Object info{{"format_version", kFormatVersion},
              {"name", name},
              {"compiler_version", HLOC_VERSION_STRING}};
  for (const char *list : {"entries", "variables", "targets", "memory",
                           "kernels", "cpu_steps", "library_calls", "handlers",
                           "placement", "copies", "collectives", "probes"})
    info[list] = Array();
  info["devices"] = countDevices(programs[0].function.get());
  info["libraries"] = Array(listLibraries(programs));
  if (!trees.empty())
    info["trees"] = toText(trees.str());
  auto groups = groupByTarget(programs);
  for (const Program &program : ProgramRoles(groups[0]).plain)
    if (!program.isInitializer())
      info.getArray("entries")->push_back(
          describeEntry(program.function.get()));
  for (const char *list : {"inputs", "outputs", "dimensions"})
    info[list] = describeEntry(programs[0].function.get())[list];
  for (auto [i, variable] : llvm::enumerate(listVariables(groups[0])))
    info.getArray("variables")
        ->push_back(describeTensor(variable.tensor, i, variable.getAxes()));
  for (ArrayRef<Program> group : groups)
    info.getArray("targets")->push_back(describeTarget(group));
  for (ArrayRef<Program> group : groups)
    for (const Program &program : ProgramRoles(group).plain)
      describeProgram(program, group[0].gpuImages, info);
  for (StringRef handler : listNeededHandlers(programs))
    info.getArray("handlers")
        ->push_back(Object{{"name", toText(handler.str())}});
  for (const Program &program : ProgramRoles(groups[0]).probed)
    describeProbes(program.function.get(), *info.getArray("probes"));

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
