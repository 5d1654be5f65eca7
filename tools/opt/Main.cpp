// hloc-opt: runs any pass on any IR.

#include "compiler/import/Import.h"
#include "compiler/import/passes/ImportPasses.h"
#include "passes/common/Passes.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  hloc::registerHlocImportPasses();
  hloc::registerHlocPasses();
  mlir::DialectRegistry registry;
  hloc::registerDialects(registry);
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "Runs hloc's passes\n", registry));
}
