// Kernels fill the table, not a copy from the host: a graph then holds its own
// addresses, and no host memory has to outlive a launch.

#include "compiler/codegen/cuda/AddressTable.h"
#include "hloc/abi.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

namespace hloc {

void passAddressesInTable(llvm::Function *kernel) {
  llvm::Module &module = *kernel->getParent();
  llvm::IRBuilder<> b(module.getContext());
  llvm::ArrayRef<llvm::Type *> pointers = kernel->getFunctionType()->params();
  auto *type = llvm::ArrayType::get(pointers[0], pointers.size());
  auto *table = new llvm::GlobalVariable(
      module, type, /*isConstant=*/false, llvm::GlobalValue::InternalLinkage,
      llvm::Constant::getNullValue(type), kernel->getName() + "_table", nullptr,
      llvm::GlobalValue::NotThreadLocal, llvm::NVPTXAS::ADDRESS_SPACE_GLOBAL);
  auto getSlot = [&](size_t index) {
    return b.CreateConstInBoundsGEP2_64(type, table, 0, index);
  };
  auto createKernel = [&](llvm::ArrayRef<llvm::Type *> parameters,
                          const llvm::Twine &name) {
    auto *function = llvm::Function::Create(
        llvm::FunctionType::get(b.getVoidTy(), parameters, false),
        llvm::Function::ExternalLinkage, name, module);
    function->setCallingConv(llvm::CallingConv::PTX_Kernel);
    return function;
  };

  constexpr size_t kPerLaunch = HLOC_ABI_MAX_KERNEL_PARAMETERS;
  for (size_t first = 0; first < pointers.size(); first += kPerLaunch) {
    llvm::Function *filler =
        createKernel(pointers.drop_front(first).take_front(kPerLaunch),
                     table->getName() + "_" + llvm::Twine(first / kPerLaunch));
    b.SetInsertPoint(llvm::BasicBlock::Create(b.getContext(), "", filler));
    for (llvm::Argument &pointer : filler->args())
      b.CreateStore(&pointer, getSlot(first + pointer.getArgNo()));
    b.CreateRetVoid();
  }

  // At each use, or all the pointers would be in registers at once.
  for (llvm::Argument &pointer : kernel->args())
    for (llvm::Use &use : llvm::make_early_inc_range(pointer.uses())) {
      auto *user = llvm::cast<llvm::Instruction>(use.getUser());
      auto *phi = llvm::dyn_cast<llvm::PHINode>(user);
      b.SetInsertPoint(phi ? phi->getIncomingBlock(use)->getTerminator()
                           : user);
      use.set(b.CreateLoad(pointer.getType(), getSlot(pointer.getArgNo())));
    }
  llvm::Function *replacement = createKernel({}, "");
  replacement->addFnAttrs(
      {b.getContext(), kernel->getAttributes().getFnAttrs()});
  replacement->splice(replacement->end(), kernel);
  replacement->takeName(kernel);
  kernel->eraseFromParent();
}

} // namespace hloc
