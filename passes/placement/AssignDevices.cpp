// Puts the whole function on the target's default device. Ops inherit the
// device of the function, so those that later passes create have one too.

#include "ir/Annotations.h"
#include "passes/Passes.h"

namespace hloc {
#define GEN_PASS_DEF_ASSIGNDEVICESPASS
#include "passes/Passes.h.inc"

static bool isDeviceName(StringRef name) {
  unsigned number = 0;
  return name == "cpu" ||
         (name.consume_front("gpu:") && !name.getAsInteger(10, number));
}

namespace {
struct AssignDevices : impl::AssignDevicesPassBase<AssignDevices> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (!isDeviceName(device)) {
      function.emitError("'") << device << "' is no device; use cpu or gpu:N";
      return signalPassFailure();
    }
    Builder builder(function);
    function->setAttr(kDeviceAttr, builder.getStringAttr(device));
    function->setAttr(kDeviceReasonAttr,
                      builder.getStringAttr("the target's default"));
  }
};
} // namespace
} // namespace hloc
