// Spells a serialized module as HLO text.

#ifndef HLOC_COMPILER_IMPORT_HLO_PROTOTEXT_H
#define HLOC_COMPILER_IMPORT_HLO_PROTOTEXT_H

#include "ir/base/Support.h"
#include "third_party/xla/formats.pb.h"

#include "llvm/Support/InterleavedRange.h"

namespace hloc::hlo {

struct ProtoText {
  /// A line for each instruction. A constant's value is `@N`, in `literals`.
  std::string text;
  /// Each has the element type that the text gives it.
  std::vector<const wire::Literal *> literals;
  /// Empty unless the module refers to something that it lacks.
  std::string problem;
};

ProtoText spell(const wire::Module &module);

/// `, name=value` for all but the metadata and what refers to the module.
void spellFields(const wire::Instruction &in, raw_ostream &out);
void spellShardyAttributes(const wire::Attributes &attributes,
                           raw_ostream &out);

/// "f32"
std::string spell(wire::Element element);
/// `(f32[2,3]{1,0}, s32[])`
std::string spell(const wire::Shape &shape);
/// As a string that the text's reader gives back unchanged.
std::string quote(StringRef text);
/// With '_' for whatever a name may not hold.
std::string toName(StringRef text);
/// `{1,2}`
template <typename Range>
std::string brace(const Range &items) {
  return llvm::interleaved(items, ",", "{", "}");
}

} // namespace hloc::hlo

#endif // HLOC_COMPILER_IMPORT_HLO_PROTOTEXT_H
