#include "compiler/artifact/Descriptor.h"
#include "compiler/artifact/DebugTables.h"
#include "compiler/artifact/HandlerTables.h"
#include "compiler/artifact/Probing.h"
#include "compiler/artifact/Sharded.h"
#include "compiler/artifact/Variables.h"
#include "compiler/artifact/Weights.h"
#include "compiler/import/frontend/Signature.h"
#include "hloc/abi.h"
#include "ir/hloc/Annotations.h"
#include "ir/hloc/ShardingOps.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"

namespace hloc {

// The IR's enumerators are written as they are, so each must be the ABI's.
#define HLOC_SAME(Enum, prefix, ours, theirs) int(Enum::ours) == prefix##theirs
#define HLOC_KIND(...) HLOC_SAME(BufferKind, HLOC_BUFFER_, __VA_ARGS__)
#define HLOC_CALL(...) HLOC_SAME(Routine, HLOC_ROUTINE_, __VA_ARGS__)
constexpr std::array kSameKinds = {
    HLOC_KIND(Input, INPUT),       HLOC_KIND(Output, OUTPUT),
    HLOC_KIND(Constant, CONSTANT), HLOC_KIND(Temporary, TEMPORARY),
    HLOC_KIND(Scratch, SCRATCH),   HLOC_KIND(Variable, VARIABLE),
    HLOC_KIND(Seed, SEED)};
constexpr std::array kSameRoutines = {
    HLOC_CALL(Gemm, GEMM),
    HLOC_CALL(Potrf, POTRF),
    HLOC_CALL(Trsm, TRSM),
    HLOC_CALL(Getrf, GETRF),
    HLOC_CALL(Geqrf, GEQRF),
    HLOC_CALL(Orgqr, ORGQR),
    HLOC_CALL(Syevd, SYEVD),
    HLOC_CALL(Gesvd, GESVD),
    HLOC_CALL(Gesvdj, GESVDJ),
    HLOC_CALL(Geev, GEEV),
    HLOC_CALL(Gees, GEES),
    HLOC_CALL(Gehrd, GEHRD),
    HLOC_CALL(Sytrd, SYTRD),
    HLOC_CALL(Gtsv, GTSV),
    HLOC_CALL(Geqp3, GEQP3),
    HLOC_CALL(Fft, FFT),
    HLOC_CALL(ConvForward, CONV_FORWARD),
    HLOC_CALL(ConvBias, CONV_BIAS),
    HLOC_CALL(ConvBackwardData, CONV_BACKWARD_DATA),
    HLOC_CALL(ConvBackwardFilter, CONV_BACKWARD_FILTER),
    HLOC_CALL(GemmBias, GEMM_BIAS),
    HLOC_CALL(Attention, ATTENTION),
    HLOC_CALL(Collective, COLLECTIVE),
    HLOC_CALL(CollectiveWait, COLLECTIVE_WAIT)};
#define HLOC_OP(...) HLOC_SAME(SizeOp, HLOC_SIZE_, __VA_ARGS__)
static_assert(HLOC_OP(Constant, CONSTANT) && HLOC_OP(InputAxis, INPUT_AXIS) &&
              HLOC_OP(Add, ADD) && HLOC_OP(Multiply, MULTIPLY) &&
              HLOC_OP(FloorDivide, FLOOR_DIVIDE) && HLOC_OP(Min, MIN) &&
              HLOC_OP(Max, MAX) && HLOC_OP(Found, FOUND));
static_assert(std::ranges::count(kSameKinds, true) ==
              getMaxEnumValForBufferKind());
static_assert(std::ranges::count(kSameRoutines, true) ==
              getMaxEnumValForRoutine());

namespace {
class DescriptorEmitter : RecordWriter {
public:
  DescriptorEmitter(llvm::Module &module, const WeightPool &pool,
                    StringRef name, bool isShared)
      : RecordWriter(module), pool(pool), name(name), isShared(isShared) {}

  Constant *emit(ArrayRef<Program> programs) {
    auto *weights = cast<llvm::GlobalVariable>(
        module.getOrInsertGlobal(getWeightsSymbol(name), b.getInt8Ty()));
    weights->setVisibility(llvm::GlobalValue::HiddenVisibility);
    auto groups = groupByTarget(programs);
    variables = listVariables(groups[0]);
    for (auto [i, variable] : llvm::enumerate(variables))
      variableNumbers[variable.tensor.name] = int64_t(i);
    SmallVector<Constant *> targets, entries, described;
    for (ArrayRef<Program> group : groups)
      targets.push_back(describeTarget(group, weights));
    ArrayRef<Program> plain = ProgramRoles(groups[0]).plain;
    for (const Program &program : plain)
      entries.push_back(describeEntry(program.function.get()));
    Constant *initializer = plain.back().isInitializer()
                                ? store(entries.pop_back_val())
                                : array({});
    for (auto [i, variable] : llvm::enumerate(variables))
      described.push_back(
          describeTensor(variable.tensor, i, -1, variable.getAxes()));
    int64_t numDevices = countDevices(programs[0].function.get());
    return store(record<hloc_artifact>(
        HLOC_ABI_MAGIC, HLOC_ABI_VERSION, text(HLOC_VERSION_STRING), text(name),
        entries.size(), array(entries), targets.size(), array(targets),
        described.size(), array(described), initializer,
        programs[0].function.get()->hasAttr(kDeterministicAttr),
        array(debugTargets),
        numbers(llvm::bit_cast<std::array<int64_t, sizeof(hloc_abi_sizes) / 8>>(
            hloc_abi_sizes HLOC_ABI_SIZES)),
        numDevices > 1 ? numDevices : 0,
        numDevices > 1 ? takeFingerprint(programs, pool) : 0));
  }

private:
  Constant *describeEntry(func::FuncOp entry) {
    SmallVector<Constant *> inputs, outputs;
    for (auto [i, input] : llvm::enumerate(getInputs(entry)))
      inputs.push_back(describeTensor(input, getInputPosition(entry, i), -1,
                                      VaryingAxes(entry.getArgAttrDict(i))));
    for (auto [i, output] : llvm::enumerate(getOutputs(entry)))
      outputs.push_back(
          describeTensor(output, i, getDonatedInput(entry, i),
                         VaryingAxes(entry.getResultAttrDict(i))));
    Shape uses(variables.size(), 0);
    auto addCarried = [&](ArrayAttr attrs, TypeRange types, int64_t use,
                          SmallVector<Constant *> &described) {
      std::vector<CarriedTensor> carried = listCarried(attrs, types);
      for (const auto &[tensor, axes] : carried) {
        int64_t number = variableNumbers[tensor.name];
        uses[number] |= use;
        described.push_back(describeTensor(tensor, number, -1, axes));
      }
      return carried.size();
    };
    size_t carriedIn =
        addCarried(entry.getArgAttrsAttr(), entry.getArgumentTypes(),
                   HLOC_VARIABLE_READ, inputs);
    size_t carriedOut =
        addCarried(entry.getResAttrsAttr(), entry.getResultTypes(),
                   HLOC_VARIABLE_WRITTEN, outputs);
    for (BlockArgument argument :
         entry.getArguments().drop_front(inputs.size())) {
      unsigned number = argument.getArgNumber();
      if (!entry.getArgAttr(number, kVariableAttr))
        continue;
      uses[findVariable(entry, number)] =
          (argument.use_empty() ? 0 : HLOC_VARIABLE_READ) |
          (entry.getArgAttr(number, kDonatedAttr) ? HLOC_VARIABLE_WRITTEN : 0);
    }
    EntrySizes sizes(entry);
    SmallVector<Constant *> dimensions, requirements;
    for (auto [called, row, range] : sizes.dimensions)
      dimensions.push_back(
          record<hloc_abi_dimension>(text(called), row, range.min, range.max));
    for (auto [message, row] : sizes.requirements)
      requirements.push_back(record<hloc_abi_requirement>(text(message), row));
    return record<hloc_abi_entry>(
        text(entry.getName()), inputs.size(), array(inputs), outputs.size(),
        array(outputs), numbers(uses), sizes.countRows(),
        numbersOrNull(sizes.table), dimensions.size(), array(dimensions),
        requirements.size(), array(requirements), carriedIn, carriedOut);
  }

  int64_t findVariable(func::FuncOp entry, unsigned argument) {
    return variableNumbers[entry.getArgAttrOfType<StringAttr>(argument,
                                                              kVariableAttr)];
  }

  int64_t findDevice(StringRef device) {
    return llvm::find(devices, device) - devices.begin();
  }

  Constant *describeLaunch(const Program &program, Launch launch) {
    const KernelCall &call = program.kernels.getCall(launch);
    LaunchShape shape =
        isOnGpu(launch) ? program.launchShapes[call.kernel] : LaunchShape{0, 0};
    return record<hloc_abi_launch>(
        text(program.kernels.getKernels()[call.kernel].name),
        findDevice(getDevice(launch->getResult(0))), shape.blocks, 1, 1,
        shape.threads, 1, 1, shape.dynamicSharedBytes, call.buffers.size(),
        numbers(call.buffers), shape.hasAddressTable, shape.blocksRow,
        shape.isStoppable);
  }

  Constant *describeLibraryCall(LibraryCallOp call) {
    // An operand that is overwritten is listed once, as an operand.
    Shape buffers = llvm::map_to_vector(call.getOperands(), getBuffer);
    for (Value result :
         call.getResults().drop_front(call.getOverwrites() ? 1 : 0))
      buffers.push_back(getBuffer(result));
    return record<hloc_abi_library_call>(
        text(describeOp(call)), int(call.getRoutine()),
        findDevice(getDevice(call.getResult(0))), buffers.size(),
        numbers(buffers), call.getParameters().size(),
        numbers(call.getParameters()));
  }

  Constant *describeProgram(const Program &program) {
    func::FuncOp entry = program.function.get();
    SmallVector<Constant *> buffers, launches, calls, solvers;
    for (BufferAttr buffer : program.buffers) {
      int64_t kind = int(buffer.getKind()), place = buffer.getPlace();
      ArrayRef<int64_t> cuts;
      if (buffer.getKind() == BufferKind::Constant)
        std::tie(place, cuts) = pool.getPlace(program, int64_t(buffers.size()));
      else if (buffer.getKind() == BufferKind::Variable)
        place = findVariable(entry, place);
      else if (buffer.getKind() == BufferKind::Seed &&
               entry.getArgAttr(place, kSizesAttr))
        kind = HLOC_BUFFER_SIZES;
      else if (buffer.getKind() == BufferKind::Seed &&
               entry.getArgAttr(place, kDeviceNumberAttr))
        kind = HLOC_BUFFER_DEVICE_NUMBER;
      buffers.push_back(
          record<hloc_abi_buffer>(kind, findDevice(buffer.getDevice()), place,
                                  buffer.getSize(), describeCuts(cuts)));
    }
    for (Launch launch : program.launches)
      launches.push_back(describeLaunch(program, launch));
    for (LibraryCallOp call : program.libraryCalls)
      calls.push_back(describeLibraryCall(call));
    int64_t foundBuffer = 0;
    for (auto [i, result] :
         llvm::enumerate(entry.front().back().getOperands())) {
      if (entry.getResultAttr(i, kSizesAttr))
        foundBuffer = getBuffer(result);
      if (auto meaning = entry.getResultAttrOfType<StringAttr>(i, kStatusAttr))
        solvers.push_back(record<hloc_abi_solver>(
            text(entry.getResultAttrOfType<StringAttr>(i, kNameAttr)),
            text(meaning), getBuffer(result)));
    }
    EntrySizes sizes(entry);
    Shape arenas = llvm::map_to_vector(devices, [&](StringRef device) {
      return program.getArenaSize(device);
    });
    auto handled = describeHandlerCalls(*this, program, devices, isShared);
    return record<hloc_abi_program>(
        program.hostFunction, numbers(arenas), buffers.size(), array(buffers),
        launches.size(), array(launches), calls.size(), array(calls),
        solvers.size(), array(solvers), sizes.countRows(),
        numbersOrNull(sizes.table), foundBuffer, handled.size(),
        array(handled));
  }

  Constant *describeTarget(ArrayRef<Program> programs, Constant *weights) {
    const Target &target = programs[0].target;
    devices = listDevices(programs);
    SmallVector<Constant *> images, described;
    for (const Program &program : programs)
      described.push_back(describeProgram(program));
    debugTargets.push_back(describeDebugging(*this, programs, described));
    described.truncate(ProgramRoles(programs).plain.size());
    Shape homes;
    for (const Variable &variable : listVariables(programs))
      homes.push_back(variable.rows.empty() ? findDevice(variable.device) : 0);
    for (const GpuImage &image : programs[0].gpuImages)
      images.push_back(record<hloc_abi_gpu_image>(
          image.isPtx, image.architecture,
          store(llvm::ConstantDataArray::getString(b.getContext(), image.bytes,
                                                   /*AddNull=*/false),
                /*alignment=*/64),
          image.bytes.size()));
    return record<hloc_abi_target>(
        int(target.isCuda() ? HLOC_TARGET_CUDA : HLOC_TARGET_CPU),
        text(target.name), text(llvm::join(target.cpu.features, ",")),
        devices.size(),
        array(llvm::map_to_vector(
            devices, [&](StringRef device) { return text(device); })),
        weights, pool.getSize(), images.size(), array(images), array(described),
        numbers(homes));
  }

  const WeightPool &pool;
  StringRef name;
  bool isShared;
  std::vector<Variable> variables;
  llvm::StringMap<int64_t> variableNumbers;
  /// Of the target being described.
  SmallVector<StringRef> devices;
  SmallVector<Constant *> debugTargets;
};
} // namespace

void emitDescriptor(ArrayRef<Program> programs, const WeightPool &pool,
                    StringRef name, bool isShared, llvm::Module &module) {
  llvm::Constant *descriptor =
      DescriptorEmitter(module, pool, name, isShared).emit(programs);
  // For any processor: the runtime calls it to learn which the rest needs.
  auto *getter = llvm::Function::Create(
      llvm::FunctionType::get(descriptor->getType(), false),
      llvm::Function::ExternalLinkage, name + "_artifact", module);
  LlvmBuilder(llvm::BasicBlock::Create(module.getContext(), "", getter))
      .CreateRet(descriptor);
  if (isShared && getter->getName() != HLOC_ARTIFACT_SYMBOL)
    llvm::GlobalAlias::create(HLOC_ARTIFACT_SYMBOL, getter);
}

} // namespace hloc
