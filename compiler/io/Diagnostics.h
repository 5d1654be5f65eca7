#ifndef HLOC_COMPILER_IO_DIAGNOSTICS_H
#define HLOC_COMPILER_IO_DIAGNOSTICS_H

#include "ir/base/Support.h"

#include "absl/status/status.h"

namespace hloc {

/// While it lives, gathers a context's errors and prints its warnings.
class DiagnosticCollector {
public:
  /// `path` stands in for a location that names no file.
  DiagnosticCollector(MLIRContext &context, std::string path);

  absl::Status toStatus() const;

private:
  std::string format(Diagnostic &diagnostic) const;

  std::string path;
  std::string errors;
  ScopedDiagnosticHandler handler;
};

} // namespace hloc

#endif // HLOC_COMPILER_IO_DIAGNOSTICS_H
