// The `name=value` pairs of HLO text.

#include "compiler/import/hlo/Scanner.h"

namespace hloc::hlo {

void Fields::readField(Scanner &scanner) {
  StringRef name = scanner.readName();
  scanner.expect("=");
  fields.push_back({name, scanner.readValue()});
}

Fields Fields::readTrailing(Source &source, Scanner &scanner,
                            const char *owner) {
  Fields fields(source, owner);
  while (scanner.accept(","))
    fields.readField(scanner);
  return fields;
}

Fields Fields::readBraced(Source &source, Scanner &scanner) {
  Fields fields(source, scanner.peek().begin());
  scanner.expect("{");
  while (scanner.isGood() && !scanner.accept("}")) {
    fields.readField(scanner);
    scanner.accept(",");
  }
  return fields;
}

bool Fields::has(StringRef name) const {
  return llvm::any_of(fields,
                      [&](const Field &field) { return field.name == name; });
}

Scanner Fields::take(StringRef name) {
  for (Field &field : fields)
    if (field.name == name) {
      field.isTaken = true;
      return {*source, field.value};
    }
  source->fail(owner, "'" + name + "=' is missing");
  return {*source, StringRef(owner, 0)};
}

StringRef Fields::takeText(StringRef name, StringRef otherwise) {
  return has(name) ? take(name).peek() : otherwise;
}

int64_t Fields::takeInteger(StringRef name, std::optional<int64_t> otherwise) {
  if (otherwise && !has(name))
    return *otherwise;
  Scanner scanner = take(name);
  int64_t value = scanner.readInteger();
  scanner.expectEnd();
  return value;
}

bool Fields::takeBool(StringRef name, bool otherwise) {
  if (!has(name))
    return otherwise;
  Scanner scanner = take(name);
  if (scanner.acceptKeyword("true"))
    return true;
  if (!scanner.acceptKeyword("false"))
    scanner.fail("expected true or false");
  return false;
}

Shape Fields::takeList(StringRef name) {
  return has(name) ? take(name).readList() : Shape();
}

void Fields::checkAllTaken(ArrayRef<StringLiteral> harmless) {
  for (const Field &field : fields)
    if (!field.isTaken && !llvm::is_contained(harmless, field.name))
      source->fail(field.name.begin(),
                   "the attribute '" + field.name + "' is not supported here");
}

} // namespace hloc::hlo
