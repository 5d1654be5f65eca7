// The generated op classes, alone because they are slow to compile.

#include "ir/stablehlo/Stablehlo.h"
#include "ir/stablehlo/Syntax.h"

#define GET_OP_CLASSES
#include "ir/StablehloOps.cpp.inc"

namespace hloc {

void StablehloDialect::registerOps() {
  addOperations<
#define GET_OP_LIST
#include "ir/StablehloOps.cpp.inc"
      >();
}

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

} // namespace hloc
