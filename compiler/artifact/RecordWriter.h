// Writes the ABI's structs, whose fields are all integers or pointers of 8
// bytes, in the order that abi.h declares them.

#ifndef HLOC_COMPILER_ARTIFACT_RECORDWRITER_H
#define HLOC_COMPILER_ARTIFACT_RECORDWRITER_H

#include "compiler/artifact/EntrySizes.h"
#include "compiler/codegen/program/Program.h"
#include "compiler/options/Options.h"
#include "hloc/abi.h"
#include "ir/base/Dims.h"

#include "llvm/IR/Module.h"

namespace hloc {

class RecordWriter {
public:
  using Constant = llvm::Constant;

  explicit RecordWriter(llvm::Module &module)
      : module(module), b(module.getContext()) {}

  template <typename Struct, typename... Fields>
  Constant *record(Fields... fields) {
    static_assert(sizeof(Struct) == 8 * sizeof...(Fields));
    return llvm::ConstantStruct::getAnon({toField(fields)...});
  }

  /// The address of a copy of `value`. Equal values share one.
  Constant *store(Constant *value, unsigned alignment = 8) {
    llvm::GlobalVariable *&global = globals[value];
    if (!global)
      global =
          new llvm::GlobalVariable(module, value->getType(), true,
                                   llvm::GlobalValue::PrivateLinkage, value);
    global->setAlignment(
        std::max(global->getAlign().valueOrOne(), llvm::Align(alignment)));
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

  Constant *numbersOrNull(ArrayRef<int64_t> values) {
    return values.empty() ? array({}) : numbers(values);
  }

  Constant *text(StringRef value, unsigned alignment = 1) {
    return store(llvm::ConstantDataArray::getString(b.getContext(), value),
                 alignment);
  }

  /// The address of a function that is defined elsewhere.
  Constant *import(StringRef name, bool isWeak) {
    llvm::GlobalValue *known = module.getNamedValue(name);
    if (known && known->isDeclaration())
      return known;
    // One of our kernels has to make way.
    if (known && known->hasLocalLinkage())
      known->setName(name + ".own");
    return llvm::Function::Create(llvm::FunctionType::get(b.getVoidTy(), false),
                                  isWeak ? llvm::Function::ExternalWeakLinkage
                                         : llvm::Function::ExternalLinkage,
                                  name, module);
  }

  Constant *describeCuts(ArrayRef<int64_t> triples) {
    return triples.empty()
               ? array({})
               : numbers(join(Shape{std::ssize(triples) / 3}, triples));
  }

  Constant *describeTensor(const GraphTensor &tensor, int64_t position,
                           int64_t donatedInput, const VaryingAxes &axes = {}) {
    SmallVector<Constant *> texts;
    for (auto [row, size] : llvm::zip(axes.rows, axes.texts))
      texts.push_back(row ? text(size) : array({}));
    return record<hloc_abi_tensor>(
        text(tensor.name), position, int(tensor.elementType),
        tensor.shape.size(), numbers(tensor.shape), donatedInput,
        numbersOrNull(axes.rows), array(texts), describeCuts(tensor.cuts));
  }

protected:
  llvm::Module &module;
  LlvmBuilder b;

private:
  Constant *toField(Constant *pointer) { return pointer; }
  Constant *toField(std::integral auto number) { return b.getInt64(number); }

  DenseMap<Constant *, llvm::GlobalVariable *> globals;
};

} // namespace hloc

#endif // HLOC_COMPILER_ARTIFACT_RECORDWRITER_H
