#include "compiler/import/hlo/ProtoText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

#include <map>

namespace hloc::hlo {

std::string spell(wire::Element element) {
  return StringRef(wire::Element_Name(element)).lower();
}

std::string spell(const wire::Shape &shape) {
  if (shape.element_type() == wire::TUPLE)
    return llvm::interleaved(
        llvm::map_to_vector(shape.tuple_shapes(),
                            [](const auto &each) { return spell(each); }),
        ",", "(", ")");
  std::string text = spell(shape.element_type()) + "[";
  for (auto [dim, size] : llvm::enumerate(shape.dimensions())) {
    bool varies = int(dim) < shape.is_dynamic_dimension_size() &&
                  shape.is_dynamic_dimension(int(dim));
    text += dim > 0 ? "," : "";
    text += size == INT64_MIN ? "?" : (varies ? "<=" : "") + llvm::itostr(size);
  }
  text += "]";
  const wire::Shape::Layout &layout = shape.layout();
  if (!layout.minor_to_major().empty())
    text += llvm::interleaved(layout.minor_to_major(), ",", "{",
                              layout.tiles().empty() ? "}" : ":T()}");
  return text;
}

std::string quote(StringRef text) {
  std::string quoted = "\"";
  llvm::raw_string_ostream(quoted).write_escaped(text) << '"';
  return quoted;
}

std::string toName(StringRef text) {
  // Each use repeats it.
  constexpr size_t kMaxLength = 200;
  std::string name = text.empty() ? "_" : text.take_front(kMaxLength).str();
  for (char &letter : name)
    if (!llvm::isAlnum(letter) && letter != '.' && letter != '-')
      letter = '_';
  return name;
}

namespace {
/// Of a module's computations, or of a computation's instructions.
struct Names {
  /// The high half of an instruction's id, where it has one, is its
  /// computation's.
  StringRef add(int64_t id, StringRef given) {
    std::string name = "%" + toName(given);
    if (!used.insert(name).second)
      name += "." + llvm::utostr(uint32_t(id));
    return byId[uint32_t(id)] = name;
  }

  std::map<uint32_t, std::string> byId;
  llvm::StringSet<> used;
};

class ModuleSpeller {
public:
  ModuleSpeller(const wire::Module &module, ProtoText &result)
      : module(module), result(result), out(result.text) {}

  void spellModule() {
    spellHeader();
    spellFrames(module.stack_frame_index());
    for (const wire::Computation &computation : module.computations())
      spellComputation(computation);
    if (llvm::none_of(module.computations(), [&](const auto &computation) {
          return computation.id() == module.entry_computation_id();
        }))
      result.problem = "its entry computation is missing";
  }

private:
  void spellHeader() {
    out << "HloModule m";
    spellShardyAttributes(module.frontend_attributes(), out);
    if (module.has_device_assignment())
      out << ", replica_count=" << module.device_assignment().replica_count()
          << ", num_partitions="
          << module.device_assignment().computation_count();
    auto spellInput = [&](const auto &entry) {
      out << "(" << entry.parameter_number() << ","
          << brace(entry.parameter_shape_index()) << ")";
    };
    out << ", input_output_alias={";
    llvm::interleaveComma(module.input_output_alias().entries(), out,
                          [&](const wire::Module::Aliases::Entry &entry) {
                            out << brace(entry.output_shape_index()) << ":";
                            spellInput(entry);
                          });
    out << "}, buffer_donor={";
    llvm::interleaveComma(module.buffer_donor().entries(), out, spellInput);
    out << "}\n";
  }

  void spellFrames(const wire::Frames &frames) {
    out << "FileNames\n";
    for (auto [i, name] : llvm::enumerate(frames.file_names()))
      out << i + 1 << " " << quote(name) << "\n";
    out << "FileLocations\n";
    for (auto [i, line] : llvm::enumerate(frames.file_locations()))
      out << i + 1 << " {file_name_id=" << line.file_name_id()
          << " line=" << line.line() << " column=" << line.column() << "}\n";
    out << "StackFrames\n";
    for (auto [i, frame] : llvm::enumerate(frames.stack_frames()))
      out << i + 1 << " {file_location_id=" << frame.file_location_id()
          << "}\n";
  }

  void spellComputation(const wire::Computation &computation) {
    if (computation.id() == module.entry_computation_id())
      out << "ENTRY ";
    out << computations.add(computation.id(), computation.name()) << " {\n";
    instructions = {};
    for (const wire::Instruction &in : computation.instructions()) {
      if (uint32_t(in.id()) == uint32_t(computation.root_id()))
        out << "ROOT ";
      spellInstruction(in);
    }
    find(instructions, computation.root_id());
    out << "}\n";
  }

  StringRef find(const Names &names, int64_t id) {
    if (auto found = names.byId.find(uint32_t(id)); found != names.byId.end())
      return found->second;
    if (result.problem.empty())
      result.problem =
          (&names == &computations ? "computation " : "instruction ") +
          llvm::itostr(id) + " is used before it is defined";
    return "";
  }

  template <typename Ids>
  SmallVector<StringRef> findAll(const Names &names, const Ids &ids) {
    return llvm::map_to_vector(ids,
                               [&](int64_t id) { return find(names, id); });
  }

  void spellInstruction(const wire::Instruction &in) {
    SmallVector<StringRef> operands = findAll(instructions, in.operand_ids());
    out << instructions.add(in.id(), in.name()) << " = " << spell(in.shape())
        << " " << toName(in.opcode()) << "(";
    if (in.opcode() == "parameter")
      out << in.parameter_number();
    else if (in.opcode() == "constant")
      spellLiteral(in.literal(), in.shape());
    else
      out << llvm::interleaved(operands);
    out << ")";
    spellFields(in, out);
    spellCallees(in);
    if (in.opcode() == "custom-call")
      out << ", backend_config=" << quote(findBackendConfig(in));
    spellMetadata(in.metadata());
    out << "\n";
  }

  void spellLiteral(const wire::Literal &literal, const wire::Shape &shape) {
    if (literal.shape().element_type() != shape.element_type() ||
        literal.tuple_literals_size() != shape.tuple_shapes_size()) {
      // As text has a value that is left out.
      out << "{...}";
    } else if (shape.element_type() == wire::TUPLE) {
      out << "(";
      llvm::interleaveComma(
          llvm::seq(shape.tuple_shapes_size()), out, [&](int i) {
            spellLiteral(literal.tuple_literals(i), shape.tuple_shapes(i));
          });
      out << ")";
    } else {
      out << "@" << result.literals.size();
      result.literals.push_back(&literal);
    }
  }

  void spellCallees(const wire::Instruction &in) {
    SmallVector<StringRef> callees =
        findAll(computations, in.called_computation_ids());
    if (callees.empty())
      return;
    StringRef opcode = in.opcode();
    if (opcode == "while" && callees.size() == 2)
      out << ", body=" << callees[0] << ", condition=" << callees[1];
    else if (opcode == "select-and-scatter" && callees.size() == 2)
      out << ", select=" << callees[0] << ", scatter=" << callees[1];
    else if (opcode == "conditional")
      out << ", branch_computations=" << brace(callees);
    else if (opcode == "custom-call" || callees.size() > 1)
      out << ", called_computations=" << brace(callees);
    else
      out << (opcode == "fusion" ? ", calls=" : ", to_apply=") << callees[0];
  }

  StringRef findBackendConfig(const wire::Instruction &in) {
    const wire::Instruction::Payload &payload = in.backend_config_payload();
    if (payload.has_value())
      return payload.value();
    if (!payload.has_id())
      return in.backend_config();
    if (payload.id() >= 0 && payload.id() < module.payloads_size())
      return module.payloads(int(payload.id()));
    result.problem = "a custom call's configuration is missing";
    return "";
  }

  void spellMetadata(const wire::Instruction::Metadata &metadata) {
    out << ", metadata={stack_frame_id=" << metadata.stack_frame_id();
    if (!metadata.op_name().empty())
      out << " op_name=" << quote(metadata.op_name());
    if (!metadata.source_file().empty())
      out << " source_file=" << quote(metadata.source_file())
          << " source_line=" << metadata.source_line();
    out << "}";
  }

  const wire::Module &module;
  ProtoText &result;
  llvm::raw_string_ostream out;
  Names computations, instructions;
};
} // namespace

ProtoText spell(const wire::Module &module) {
  ProtoText result;
  ModuleSpeller(module, result).spellModule();
  return result;
}

} // namespace hloc::hlo
