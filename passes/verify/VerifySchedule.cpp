// Checks what code generation relies on. Runs last.

#include "ir/Annotations.h"
#include "passes/Passes.h"
#include "passes/fusion/Groups.h"

namespace hloc {
#define GEN_PASS_DEF_VERIFYSCHEDULEPASS
#include "passes/Passes.h.inc"

/// Only a copy reaches across devices, and only from its operand.
static LogicalResult verifyDevice(Operation *step, ArrayAttr table) {
  StringRef device = getInheritedAttr(step, kDeviceAttr);
  if (device.empty())
    return step->emitOpError("has no device");
  for (auto [number, value] : listBuffers(step)) {
    StringAttr home = cast<BufferAttr>(table[number]).getDevice();
    bool isSource = isa<CopyOp>(step) && value == step->getOperand(0);
    if (!isSource && (!home || home != device))
      return step->emitOpError("runs on ")
             << device << ", but its buffer " << number << " is on "
             << (home ? home.getValue() : "no device");
  }
  return success();
}

namespace {
struct VerifySchedule : impl::VerifySchedulePassBase<VerifySchedule> {
  void runOnOperation() override {
    auto table = getOperation()->getAttrOfType<ArrayAttr>(kBufferTableAttr);
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (!isa<FusionOp, LibraryCallOp, CopyOp>(op))
        return WalkResult::advance();
      if (failed(verifyDevice(op, table)))
        signalPassFailure();
      return WalkResult::skip();
    });
  }
};
} // namespace
} // namespace hloc
