#include "compiler/artifact/Descriptor.h"
#include "compiler/artifact/Weights.h"
#include "compiler/import/Signature.h"
#include "hloc/abi.h"
#include "ir/Annotations.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"

namespace hloc {

static_assert(int(BufferKind::Input) == HLOC_BUFFER_INPUT &&
              int(BufferKind::Scratch) == HLOC_BUFFER_SCRATCH);
static_assert(int(Routine::Gemm) == HLOC_ROUTINE_GEMM &&
              int(Routine::Trsm) == HLOC_ROUTINE_TRSM);

namespace {
/// Writes the ABI's structs, whose fields are all integers or pointers of 8
/// bytes, in the order that abi.h declares them.
class DescriptorEmitter {
public:
  using Constant = llvm::Constant;

  DescriptorEmitter(llvm::Module &module, StringRef name)
      : module(module), b(module.getContext()), name(name) {}

  Constant *emit(ArrayRef<Program> programs) {
    auto *weights = cast<llvm::GlobalVariable>(
        module.getOrInsertGlobal(getWeightsSymbol(name), b.getInt8Ty()));
    weights->setVisibility(llvm::GlobalValue::HiddenVisibility);
    SmallVector<Constant *> targets;
    for (auto [program, offset] :
         llvm::zip(programs, getWeightsOffsets(programs)))
      targets.push_back(describeTarget(
          program, llvm::ConstantExpr::getGetElementPtr(b.getInt8Ty(), weights,
                                                        b.getInt64(offset))));
    return store(record<hloc_artifact>(
        HLOC_ABI_MAGIC, HLOC_ABI_VERSION, text(HLOC_VERSION_STRING), text(name),
        1, store(describeEntry(programs[0].function.get())), targets.size(),
        array(targets)));
  }

private:
  Constant *toField(Constant *pointer) { return pointer; }
  Constant *toField(std::integral auto number) { return b.getInt64(number); }

  template <typename Struct, typename... Fields>
  Constant *record(Fields... fields) {
    static_assert(sizeof(Struct) == 8 * sizeof...(Fields));
    return llvm::ConstantStruct::getAnon({toField(fields)...});
  }

  /// The address of a copy of `value`. Equal values share one.
  Constant *store(Constant *value, unsigned alignment = 8) {
    llvm::GlobalVariable *&global = globals[value];
    if (!global) {
      global =
          new llvm::GlobalVariable(module, value->getType(), true,
                                   llvm::GlobalValue::PrivateLinkage, value);
      global->setAlignment(llvm::Align(alignment));
    }
    return global;
  }

  Constant *array(ArrayRef<Constant *> items) {
    if (items.empty())
      return llvm::ConstantPointerNull::get(b.getPtrTy());
    return store(llvm::ConstantArray::get(
        llvm::ArrayType::get(items[0]->getType(), items.size()), items));
  }

  Constant *numbers(ArrayRef<int64_t> values) {
    return store(llvm::ConstantDataArray::get(b.getContext(), values));
  }

  Constant *text(StringRef value) {
    return store(llvm::ConstantDataArray::getString(b.getContext(), value), 1);
  }

  Constant *describeTensor(const GraphTensor &tensor, int64_t position,
                           int64_t donatedInput) {
    return record<hloc_abi_tensor>(text(tensor.name), position,
                                   int(tensor.elementType), tensor.shape.size(),
                                   numbers(tensor.shape), donatedInput);
  }

  Constant *describeEntry(func::FuncOp entry) {
    SmallVector<Constant *> inputs, outputs;
    for (auto [i, input] : llvm::enumerate(getInputs(entry)))
      inputs.push_back(describeTensor(input, getInputPosition(entry, i), -1));
    for (auto [i, output] : llvm::enumerate(getOutputs(entry)))
      outputs.push_back(describeTensor(output, i, getDonatedInput(entry, i)));
    return record<hloc_abi_entry>(text(entry.getName()), inputs.size(),
                                  array(inputs), outputs.size(),
                                  array(outputs));
  }

  Constant *describeLaunch(const Program &program, FusionOp fusion) {
    const KernelCall &call = program.kernels.getCall(fusion);
    LaunchShape shape = program.launchShapes[call.kernel];
    return record<hloc_abi_launch>(
        text(program.kernels.getKernels()[call.kernel].name), /*device=*/0,
        shape.blocks, 1, 1, shape.threads, 1, 1, /*dynamic_shared_bytes=*/0,
        call.buffers.size(), numbers(call.buffers));
  }

  Constant *describeLibraryCall(LibraryCallOp call) {
    // An operand that is overwritten is listed once, as an operand.
    Shape buffers = llvm::map_to_vector(call.getOperands(), getBuffer);
    for (Value result :
         call.getResults().drop_front(call.getOverwrites() ? 1 : 0))
      buffers.push_back(getBuffer(result));
    return record<hloc_abi_library_call>(
        text(describeOp(call)), int(call.getRoutine()), /*device=*/0,
        buffers.size(), numbers(buffers), call.getParameters().size(),
        numbers(call.getParameters()));
  }

  Constant *describeProgram(const Program &program) {
    SmallVector<Constant *> buffers, launches, calls;
    for (BufferAttr buffer : program.buffers)
      buffers.push_back(record<hloc_abi_buffer>(int(buffer.getKind()),
                                                /*device=*/0, buffer.getPlace(),
                                                buffer.getSize()));
    if (program.target.isCuda())
      for (FusionOp fusion : program.fusions)
        launches.push_back(describeLaunch(program, fusion));
    for (LibraryCallOp call : program.libraryCalls)
      calls.push_back(describeLibraryCall(call));
    return record<hloc_abi_program>(
        program.hostFunction, numbers(program.getExtent(BufferKind::Temporary)),
        buffers.size(), array(buffers), launches.size(), array(launches),
        calls.size(), array(calls));
  }

  Constant *describeTarget(const Program &program, Constant *constants) {
    const Target &target = program.target;
    SmallVector<Constant *> images;
    for (const GpuImage &image : program.gpuImages)
      images.push_back(record<hloc_abi_gpu_image>(
          image.isPtx, image.architecture,
          store(llvm::ConstantDataArray::getString(b.getContext(), image.bytes,
                                                   /*AddNull=*/false),
                /*alignment=*/64),
          image.bytes.size()));
    return record<hloc_abi_target>(
        int(target.isCuda() ? HLOC_TARGET_CUDA : HLOC_TARGET_CPU),
        text(target.name), text(llvm::join(target.cpu.features, ",")), 1,
        array(text(target.getDevice())), constants,
        program.getExtent(BufferKind::Constant), images.size(), array(images),
        store(describeProgram(program)));
  }

  llvm::Module &module;
  LlvmBuilder b;
  StringRef name;
  DenseMap<Constant *, llvm::GlobalVariable *> globals;
};
} // namespace

void emitDescriptor(ArrayRef<Program> programs, StringRef name, bool isShared,
                    llvm::Module &module) {
  llvm::Constant *descriptor = DescriptorEmitter(module, name).emit(programs);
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
