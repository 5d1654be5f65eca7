// Loading modules. All kernels are decoded at once, so unknown PTX is refused
// where a real driver would compile it.

#include "tools/gpusim/driver/Api.h"
#include "tools/gpusim/driver/Module.h"
#include "tools/gpusim/driver/Twins.h"

#include <cstring>

using namespace hloc::gpusim;

namespace {

unsigned getNewestIsa() { return getSettings().cuda == 12 ? 80 : 90; }

/// A cubin is an ELF file; a fat binary begins with 0xba55ed50.
bool isMachineCode(const char *image) {
  return std::strncmp(image, "\177ELF", 4) == 0 ||
         std::strncmp(image, "\x50\xed\x55\xba", 4) == 0;
}

void initialize(const Module &module, const Variable &variable) {
  Allocation &allocation = *findAllocation(module.globals.at(variable.name));
  std::memset(allocation.data, 0, allocation.size);
  std::memset(allocation.written, 1, allocation.size);
  uint8_t *next = allocation.data;
  for (const Operand &element : variable.initializer) {
    const Term &term = element.terms[0];
    auto global = module.globals.find(term.text);
    std::optional<uint64_t> bits = global != module.globals.end()
                                       ? global->second
                                       : evaluateNumber(term, variable.type);
    if (!require(bits.has_value(), CUDA_ERROR_INVALID_PTX, "PTX line ",
                 variable.line, ": unknown PTX '", term.text,
                 "' in an initializer"))
      return;
    *bits += element.offset;
    std::memcpy(next, &*bits, variable.type.getBytes());
    next += variable.type.getBytes();
  }
}

CUresult placeGlobals(Module &module) {
  for (const Variable &variable : module.syntax.variables) {
    if (variable.space != Space::Global)
      continue;
    Allocation *allocation =
        allocate(*module.context, Allocation::Kind::ModuleVariable,
                 std::max<uint64_t>(variable.bytes, 1));
    if (!allocation)
      return CUDA_ERROR_OUT_OF_MEMORY;
    require(module.globals.emplace(variable.name, allocation->base).second,
            CUDA_ERROR_INVALID_PTX, "PTX line ", variable.line, ": '",
            variable.name, "' is declared twice");
  }
  for (const Variable &variable : module.syntax.variables)
    if (variable.space == Space::Global && !hasFaulted())
      initialize(module, variable);
  return getFault();
}

void unload(Module &module) {
  for (auto [name, address] : module.globals)
    release(*findAllocation(address));
  for (auto [name, function] : module.functions) {
    function->alive = false;
    function->kernel = {};
  }
  module = {};
  module.kind = Module::kKind;
  module.alive = false;
}

/// Gives the driver's status for a cubin that this GPU cannot run.
CUresult checkCubin(const Cubin &cubin) {
  if (cubin.hasNewFormat && getSettings().cuda == 12)
    return CUDA_ERROR_INVALID_IMAGE;
  uint64_t sm = getSettings().sm;
  return cubin.sm / 10 == sm / 10 && cubin.sm <= sm
             ? CUDA_SUCCESS
             : CUDA_ERROR_NO_BINARY_FOR_GPU;
}

/// The text is the twin of `cubin`, if that is given.
CUresult load(Module &module, const Cubin *cubin) {
  module.syntax = parseModule(module.text);
  if (hasFaulted())
    return getFault();
  if (!cubin && module.syntax.version > getNewestIsa())
    return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  if (module.syntax.targetSm > getSettings().sm)
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
  if (CUresult status = placeGlobals(module))
    return status;
  for (const FunctionSyntax &syntax : module.syntax.functions) {
    if (!syntax.isKernel)
      continue;
    auto &function = createObject<Function>(module.context);
    function.kernel = decodeKernel(module.syntax, syntax, module.globals);
    module.functions[syntax.name] = &function;
  }
  if (!hasFaulted())
    for (const auto &[name, count] :
         cubin ? cubin->registers : checkWithPtxas(module.text))
      if (module.functions.contains(name))
        module.functions.at(name)->registers = count;
  return getFault();
}

CUresult loadImage(const char *name, CUmodule *handle, const void *image) {
  return inContext(name, [&](Context &context) {
    const auto *text = static_cast<const char *>(image);
    if (!requireValue(text != nullptr, "the image is null") ||
        !requireNoCaptureInProgress())
      return getFault();
    std::optional<Twins> twins;
    if (isMachineCode(text)) {
      twins = findTwins(text);
      if (CUresult status =
              twins ? checkCubin(twins->cubin) : CUDA_ERROR_NO_BINARY_FOR_GPU)
        return status;
    }
    auto &module = createObject<Module>(&context);
    module.text = twins ? twins->ptx : text;
    CUresult status = load(module, twins ? &twins->cubin : nullptr);
    if (status == CUDA_SUCCESS)
      giveHandle(handle, module);
    else
      unload(module);
    return status;
  });
}

} // namespace

CUresult cuModuleLoadData(CUmodule *handle, const void *image) {
  return loadImage(__func__, handle, image);
}

CUresult cuModuleLoadDataEx(CUmodule *handle, const void *image,
                            unsigned optionCount, CUjit_option *options,
                            void **values) {
  // Faults go to standard error, so the logs stay empty.
  for (unsigned i = 0; i < optionCount; ++i)
    if ((options[i] == CU_JIT_ERROR_LOG_BUFFER ||
         options[i] == CU_JIT_INFO_LOG_BUFFER) &&
        values[i])
      *static_cast<char *>(values[i]) = '\0';
  return loadImage(__func__, handle, image);
}

CUresult cuModuleUnload(CUmodule handle) {
  return onObject<Module>(__func__, handle, unload);
}

CUresult cuModuleGetFunction(CUfunction *out, CUmodule handle,
                             const char *name) {
  return onObject<Module>(__func__, handle, [&](Module &module) {
    auto found = module.functions.find(name ? name : "");
    if (found == module.functions.end())
      return CUDA_ERROR_NOT_FOUND;
    giveHandle(out, *found->second);
    return CUDA_SUCCESS;
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr *pointer, size_t *bytes, CUmodule handle,
                           const char *name) {
  return onObject<Module>(__func__, handle, [&](Module &module) {
    auto found = module.globals.find(name ? name : "");
    if (found == module.globals.end())
      return CUDA_ERROR_NOT_FOUND;
    if (pointer)
      *pointer = found->second;
    if (bytes)
      *bytes = findAllocation(found->second)->size;
    return CUDA_SUCCESS;
  });
}
