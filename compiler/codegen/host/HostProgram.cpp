// The host program runs a function's steps in order, with its loops and
// branches as native control flow. It queues GPU work, library calls and copies
// between devices by number.

#include "compiler/codegen/host/HostProgram.h"
#include "compiler/codegen/host/CpuSteps.h"
#include "compiler/codegen/host/Polls.h"
#include "compiler/codegen/host/StepReports.h"
#include "hloc/abi.h"
#include "ir/base/ElementTypes.h"
#include "ir/hloc/Annotations.h"
#include "ir/hloc/HandlerOps.h"
#include "ir/hloc/ShardingOps.h"
#include "passes/fusion/Groups.h"
#include "passes/probes/ProbeTable.h"

#include "llvm/ADT/TypeSwitch.h"

namespace hloc {

/// A copy in a loop that is no larger counts as the loop's own work.
constexpr int64_t kMaxSilentCopyBytes = 4096;

/// Whether the runtime can record all of `op` for `gpu`, with no help from the
/// host.
static bool isAllOn(Operation &op, StringRef gpu) {
  if (isa<ConstantOp, ReshapeOp>(op))
    return true;
  if (!isa<Launch, LibraryCallOp, CopyOp, WhileOp, CaseOp, ReturnOp>(op) ||
      // NCCL's work cannot be in a conditional node.
      isCollective(&op) ||
      llvm::any_of(getOperandsAndResults(&op),
                   [&](Value value) { return getDevice(value) != gpu; }))
    return false;
  auto isRecordable = [&](Region &region) {
    return llvm::all_of(region.front(),
                        [&](Operation &inner) { return isAllOn(inner, gpu); });
  };
  if (auto loop = dyn_cast<WhileOp>(op); loop && loop.getTripCount())
    return loop.getTripCount() <= uint64_t{INT32_MAX} &&
           isRecordable(loop.getBody());
  return !isa<WhileOp, CaseOp>(op) ||
         llvm::all_of(op.getRegions(), isRecordable);
}

/// `value` is any that `op` has on its device.
static bool canGpuDecide(Operation *op, Value value) {
  StringRef device = getDevice(value);
  return device.starts_with("gpu") && isAllOn(*op, device);
}

namespace {
class HostEmitter {
public:
  HostEmitter(Program &program, llvm::Module &module)
      : program(program), host(program, module), b(host.b), cpu(program, host),
        reports(host), polls(program, host), scalar(host.allocate(8, 8)) {
    for (auto [number, launch] : llvm::enumerate(program.launches))
      numbers[launch] = number;
    for (auto [number, call] : llvm::enumerate(program.libraryCalls))
      numbers[call] = number;
    for (auto [number, call] :
         llvm::enumerate(listHandlerCalls(*program.function)))
      numbers[call] = number;
    for (auto [number, site] :
         llvm::enumerate(listProbeSites(*program.function)))
      numbers[site] = number;
  }

  void emit() {
    emitBlock(program.function->front());
    b.CreateRet(b.getInt64(0));
    program.hostFunction = host.function;
  }

private:
  void emitBlock(Block &block) {
    for (Operation &op : block) {
      if (block.getParentOp() == *program.function)
        polls.enter(op);
      llvm::TypeSwitch<Operation *>(&op)
          .Case([&](WhileOp loop) { emitWhile(loop); })
          .Case([&](CaseOp branches) { emitCase(branches); })
          .Case([&](Launch launch) { emitKernel(launch); })
          .Case([&](LibraryCallOp call) { emitLibraryCall(call); })
          .Case([&](HandlerCallOp call) { emitHandlerCall(call); })
          .Case([&](CopyOp copy) { emitCopy(copy); })
          .Case([&](CheckOp check) { emitCheck(check); })
          .Case([&](ProbeOp site) { emitProbe(site); })
          .Case([&](TripOp trip) { emitTrip(trip); })
          .Default(requireNoCode);
    }
  }

  /// Whether `value` is in host memory, which is then ready for use.
  bool prepareHost(Value value) {
    if (getDevice(value) != "cpu")
      return false;
    if (program.target.isCuda())
      host.callChecked(offsetof(hloc_services, wait_for_copies), {});
    return true;
  }

  void emitKernel(Launch launch) {
    if (cpu.inlines(launch))
      reports.addSilentStep(launch);
    else
      reports.addReportingStep();
    if (prepareHost(launch->getResult(0)))
      cpu.emitStep(launch, numbers);
    else
      host.callChecked(offsetof(hloc_services, launch),
                       b.getInt64(numbers[launch]));
  }

  void emitLibraryCall(LibraryCallOp call) {
    reports.addReportingStep();
    prepareHost(call.getResult(0));
    host.callChecked(offsetof(hloc_services, call_library),
                     b.getInt64(numbers[call]));
  }

  void emitHandlerCall(HandlerCallOp call) {
    reports.addReportingStep();
    Value guard = call.getGuard();
    host.emitIf(guard ? b.CreateIsNotNull(emitRead(guard, b.getInt8Ty()))
                      : b.getTrue(),
                [&] {
                  host.callChecked(offsetof(hloc_services, call_handler),
                                   b.getInt64(numbers[call]));
                });
  }

  void emitCopy(CopyOp copy) {
    if (sizeOf(copy) == 0)
      return;
    bool isSilent = !program.target.isCuda() &&
                    copy->getParentOfType<WhileOp>() &&
                    getTensorBytes(copy) <= kMaxSilentCopyBytes;
    if (isSilent)
      reports.addSilentStep(copy);
    else
      reports.addReportingStep();
    if (getDevice(copy.getOperand()) == "cpu" && prepareHost(copy))
      cpu.emitCopy(copy);
    else
      host.callChecked(offsetof(hloc_services, copy),
                       {b.getInt64(getBuffer(copy.getOperand())),
                        b.getInt64(getBuffer(copy))});
    if (!isSilent)
      reports.reportCopy(copy);
  }

  /// The value of a scalar tensor, as an integer of `type`.
  llvm::Value *emitRead(Value value, llvm::Type *type) {
    if (prepareHost(value))
      return b.CreateLoad(type, cpu.getAddress(getBuffer(value)));
    host.callChecked(offsetof(hloc_services, read),
                     {b.getInt64(getBuffer(value)), scalar});
    return b.CreateLoad(type, scalar);
  }

  llvm::Value *emitDecision(Value value, int64_t branches, llvm::Value *round) {
    host.callChecked(
        offsetof(hloc_services, decide),
        {b.getInt64(getBuffer(value)), b.getInt64(branches), round, scalar});
    return b.CreateLoad(b.getInt64Ty(), scalar);
  }

  void emitCheck(CheckOp check) {
    host.emitIf(b.CreateIsNull(emitRead(check.getCondition(), b.getInt8Ty())),
                [&] {
                  host.callChecked(offsetof(hloc_services, refuse),
                                   b.CreateGlobalString(check.getMessage()));
                });
  }

  void emitProbe(ProbeOp site) {
    llvm::Value *isLive = b.getInt64(1);
    if (Value guard = site.getGuard())
      isLive = b.CreateZExt(emitRead(guard, b.getInt8Ty()), b.getInt64Ty());
    host.callChecked(offsetof(hloc_services, probe),
                     {b.getInt64(numbers[site]), isLive});
  }

  void emitTrip(TripOp trip) {
    host.callChecked(
        offsetof(hloc_services, count_trip),
        {b.getInt64(trip.getDepth()), b.getInt64(trip.getFirst())});
  }

  llvm::Value *emitIsTripLeft(WhileOp op, llvm::Value *trip, uint64_t count) {
    if (count <= 1 || op.getNumOperands() == 0 ||
        !canGpuDecide(op, op.getOperand(0)))
      return b.CreateICmpSLT(trip, b.getInt64(count));
    host.callChecked(offsetof(hloc_services, repeat),
                     {b.getInt64(getBuffer(op.getOperand(0))),
                      b.getInt64(count), trip, scalar});
    return b.CreateIsNotNull(b.CreateLoad(b.getInt64Ty(), scalar));
  }

  void emitWhile(WhileOp op) {
    int64_t reportedBefore = reports.numReporting;
    llvm::BasicBlock *before = b.GetInsertBlock(), *header = host.createBlock();
    llvm::BasicBlock *body = host.createBlock(), *done = host.createBlock();
    b.CreateBr(header);
    b.SetInsertPoint(header);
    llvm::PHINode *trip = b.CreatePHI(b.getInt64Ty(), 2);
    trip->addIncoming(b.getInt64(0), before);

    // Counting here means that a GPU is never waited for.
    llvm::Value *continues = nullptr;
    if (std::optional<uint64_t> count = op.getTripCount()) {
      continues = emitIsTripLeft(op, trip, *count);
    } else {
      Block &condition = op.getCond().front();
      emitBlock(condition);
      Value flag = condition.back().getOperand(0);
      continues = b.CreateIsNotNull(canGpuDecide(op, flag)
                                        ? emitDecision(flag, 0, trip)
                                        : emitRead(flag, b.getInt8Ty()));
    }
    b.CreateCondBr(continues, body, done);

    b.SetInsertPoint(body);
    polls.emitAtTurn(op);
    emitBlock(op.getBody().front());
    if (reports.numReporting != reportedBefore)
      reports.reportLoop();
    trip->addIncoming(b.CreateAdd(trip, b.getInt64(1)), b.GetInsertBlock());
    b.CreateBr(header);
    b.SetInsertPoint(done);
    if (!op->getParentOfType<WhileOp>())
      reports.reportLoop();
  }

  void emitGpuCase(CaseOp op) {
    llvm::BasicBlock *before = b.GetInsertBlock(), *header = host.createBlock();
    llvm::BasicBlock *done = host.createBlock();
    b.CreateBr(header);
    b.SetInsertPoint(header);
    llvm::PHINode *round = b.CreatePHI(b.getInt64Ty(), 1 + op.getNumRegions());
    round->addIncoming(b.getInt64(0), before);
    llvm::Value *next = b.CreateAdd(round, b.getInt64(1));
    llvm::SwitchInst *dispatch = b.CreateSwitch(
        emitDecision(op.getIndex(), op.getNumRegions(), round), done);
    for (Region &branch : op.getBranches()) {
      b.SetInsertPoint(host.createBlock());
      dispatch->addCase(b.getInt64(branch.getRegionNumber()),
                        b.GetInsertBlock());
      emitBlock(branch.front());
      round->addIncoming(next, b.GetInsertBlock());
      b.CreateBr(header);
    }
    b.SetInsertPoint(done);
  }

  void emitCase(CaseOp op) {
    if (canGpuDecide(op, op.getIndex())) {
      reports.addReportingStep();
      return emitGpuCase(op);
    }
    llvm::BasicBlock *last = host.createBlock(), *done = host.createBlock();
    llvm::SwitchInst *dispatch =
        b.CreateSwitch(emitRead(op.getIndex(), b.getInt32Ty()), last);
    Operation *owingBefore = reports.owing, *owingAfter = nullptr;
    for (auto [index, branch] : llvm::enumerate(op.getBranches())) {
      llvm::BasicBlock *start = last;
      if (index + 1 < op.getNumRegions())
        dispatch->addCase(b.getInt32(index), start = host.createBlock());
      b.SetInsertPoint(start);
      reports.owing = owingBefore;
      emitBlock(branch.front());
      owingAfter = reports.owing ? reports.owing : owingAfter;
      b.CreateBr(done);
    }
    reports.owing = owingAfter;
    b.SetInsertPoint(done);
  }

  Program &program;
  HostFunction host;
  LlvmBuilder &b;
  CpuSteps cpu;
  StepReports reports;
  Polls polls;
  llvm::Value *scalar;
  DenseMap<Operation *, int64_t> numbers;
};
} // namespace

void emitHostProgram(Program &program, llvm::Module &module) {
  HostEmitter(program, module).emit();
}

} // namespace hloc
