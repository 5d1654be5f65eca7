// A profile charges each step with the time since the one before. Kernels that
// are inlined into a loop cannot report without slowing every run, so the loop
// reports for them: before its next other step, or else when it is done.

#ifndef HLOC_COMPILER_CODEGEN_HOST_STEPREPORTS_H
#define HLOC_COMPILER_CODEGEN_HOST_STEPREPORTS_H

#include "compiler/codegen/host/HostFunction.h"
#include "hloc/abi.h"
#include "ir/hloc/Annotations.h"

namespace hloc {

class StepReports {
public:
  explicit StepReports(HostFunction &host) : host(host) {}

  /// One of these two comes before each step.
  void addSilentStep(Operation *op) { owing = op->getParentOfType<WhileOp>(); }
  void addReportingStep() {
    reportLoop();
    ++numReporting;
  }

  void reportLoop() {
    if (owing)
      report("loop", std::exchange(owing, nullptr), -1);
  }
  void reportCopy(CopyOp copy) { report("copy", copy, getBuffer(copy)); }

  /// The loop whose work is not reported yet, if any.
  Operation *owing = nullptr;
  int64_t numReporting = 0;

private:
  void report(StringRef kind, Operation *op, int64_t buffer) {
    host.callIfOffered(offsetof(hloc_services, finish_work),
                       {host.b.CreateGlobalString(kind),
                        host.b.CreateGlobalString(describeOp(op)),
                        host.b.getInt64(buffer)});
  }

  HostFunction &host;
};

} // namespace hloc

#endif // HLOC_COMPILER_CODEGEN_HOST_STEPREPORTS_H
