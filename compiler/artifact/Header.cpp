#include "compiler/artifact/Header.h"
#include "compiler/artifact/EntrySizes.h"
#include "compiler/artifact/HandlerTables.h"
#include "compiler/artifact/HeaderText.h"
#include "compiler/artifact/Info.h"
#include "compiler/artifact/Probing.h"
#include "compiler/artifact/TypedEntries.h"
#include "compiler/artifact/Variables.h"
#include "compiler/import/frontend/Signature.h"
#include "ir/hloc/HandlerOps.h"
#include "ir/hloc/ShardingOps.h"
#include "ir/stablehlo/Checks.h"
#include "support/ArtifactFiles.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

namespace hloc {

static void describeTensors(func::FuncOp entry, StringRef suffix,
                            llvm::raw_ostream &stream) {
  std::vector<GraphTensor> inputs = getInputs(entry),
                           outputs = getOutputs(entry);
  stream << " *\n * Inputs" << suffix << (inputs.empty() ? ": none\n" : ":\n");
  for (auto [i, input] : llvm::enumerate(inputs))
    stream << " *   " << i << "  "
           << describeInComment(input, VaryingAxes(entry.getArgAttrDict(i)))
           << "\n";
  stream << " *\n * Outputs" << suffix
         << (outputs.empty() ? ": none\n" : ":\n");
  for (auto [i, output] : llvm::enumerate(outputs)) {
    stream << " *   " << i << "  "
           << describeInComment(output,
                                VaryingAxes(entry.getResultAttrDict(i)));
    if (int64_t donor = getDonatedInput(entry, i); donor >= 0)
      stream << ", may be the buffer of " << toCommentText(inputs[donor].name);
    stream << "\n";
  }
}

/// A name that two dimensions would share is left to the first.
static void defineRanges(StringRef prefix, const EntrySizes &sizes,
                         llvm::raw_ostream &stream) {
  llvm::StringSet<> taken;
  for (const EntrySizes::Dimension &dimension : sizes.dimensions) {
    std::string name = dimension.name.rtrim(']').upper();
    std::ranges::replace_if(name, std::not_fn(llvm::isAlnum), '_');
    if (taken.insert(name).second)
      stream << llvm::formatv(
          "\n#define {0}_DIM_{1}_MIN {2}\n#define {0}_DIM_{1}_MAX {3}\n",
          prefix, name, dimension.range.min, dimension.range.max);
  }
}

static void defineSizes(StringRef prefix, StringRef kind,
                        ArrayRef<GraphTensor> tensors,
                        llvm::raw_ostream &stream) {
  stream << llvm::formatv("\n#define {0}_NUM_{1}S {2}\n", prefix, kind,
                          tensors.size());
  for (auto [index, tensor] : llvm::enumerate(tensors))
    stream << llvm::formatv("#define {0}_{1}_{2}_ELEMENTS {3}\n", prefix, kind,
                            index, product(tensor.shape));
}

void writeHeader(ArrayRef<Program> programs, StringRef name,
                 llvm::raw_ostream &stream) {
  func::FuncOp entry = programs[0].function.get();
  std::vector<GraphTensor> inputs = getInputs(entry),
                           outputs = getOutputs(entry);
  std::string prefix = name.upper();

  stream << kHeaderMark << HLOC_VERSION_STRING " for";
  for (ArrayRef<Program> group : groupByTarget(programs))
    stream << " " << group[0].target.name;
  stream << ". Do not edit.\n";
  ArrayRef<Program> plain = ProgramRoles(groupByTarget(programs)[0]).plain;
  SmallVector<func::FuncOp> entries;
  for (const Program &program : plain)
    if (!program.isInitializer())
      entries.push_back(program.function.get());
  for (func::FuncOp each : entries)
    describeTensors(
        each, entries.size() == 1 ? "" : " of " + toCommentText(each.getName()),
        stream);
  for (auto [i, variable] : llvm::enumerate(listVariables(plain)))
    stream << (i == 0 ? " *\n * Variables:\n" : "") << " *   "
           << describeInComment(variable.tensor, variable.getAxes()) << "\n";
  SmallVector<StringRef> libraries = listLibraries(programs);
  stream << " *\n * Loads: "
         << (libraries.empty() ? "no library" : llvm::join(libraries, ", "))
         << "\n";
  for (auto [i, handler] : llvm::enumerate(listNeededHandlers(programs)))
    stream << (i == 0 ? " *\n * Needs handlers for:\n" : "") << " *   "
           << toCommentText(handler) << "\n";
  stream << llvm::formatv(
      " */\n\n#ifndef HLOC_MODEL_{0}_H\n#define HLOC_MODEL_{0}_H\n\n"
      "#include \"hloc/typed.h\"\n",
      name);
  defineSizes(prefix, "INPUT", inputs, stream);
  defineSizes(prefix, "OUTPUT", outputs, stream);
  defineRanges(prefix, EntrySizes(entry), stream);
  if (llvm::any_of(programs, [](auto &one) { return one.target.isCuda(); }))
    stream << "\n__attribute__((used)) static void (*const " << name
           << "_needs)(void) = hloc_link_gpu_support;\n";
  if (llvm::any_of(programs, [](const Program &one) {
        return !listHandlerCalls(one.function.get()).empty();
      }))
    stream
        << "\n#include \"hloc/handlers.h\"\n__attribute__((used)) static void "
        << "(*const " << name << "_calls)(void) = hloc_link_handler_support;\n";
  if (countDevices(entry) > 1)
    stream
        << "\n#include \"hloc/sharding.h\"\n__attribute__((used)) static void "
        << "(*const " << name
        << "_shards)(void) = hloc_link_sharding_support;\n";
  stream << "\n#ifdef __cplusplus\nextern \"C\"\n#endif\n"
         << "const struct hloc_artifact *" << name << "_artifact(void);\n";
  writeTypedEntries(entries, name, stream);
  stream << "\n#endif\n";
}

} // namespace hloc
