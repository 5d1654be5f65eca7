// What the files that raise custom calls share.

#ifndef HLOC_COMPILER_IMPORT_RAISE_CALLOPTIONS_H
#define HLOC_COMPILER_IMPORT_RAISE_CALLOPTIONS_H

#include "compiler/import/raise/CustomCalls.h"

namespace hloc {

inline InFlightDiagnostic emitMalformed(CustomCallOp op) {
  return emitError(op.getLoc())
         << "custom call @" << op.getCallTargetName() << " ";
}

inline DictionaryAttr getOptions(CustomCallOp op) {
  for (StringRef name :
       {"mhlo.backend_config", "backend_config", "mhlo.attributes"})
    if (auto options = op->getAttrOfType<DictionaryAttr>(name))
      return options;
  return DictionaryAttr::get(op.getContext());
}

inline Attribute getOption(CustomCallOp op, StringRef name) {
  return getOptions(op).get(name);
}

/// The rows for linear algebra.
ArrayRef<KnownCall> getSolverCalls();

} // namespace hloc

#endif // HLOC_COMPILER_IMPORT_RAISE_CALLOPTIONS_H
