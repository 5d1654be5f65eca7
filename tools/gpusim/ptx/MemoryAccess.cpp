#include "tools/gpusim/ptx/MemoryAccess.h"

#include "tools/gpusim/core/Memory.h"

namespace hloc::gpusim {
namespace {

class Locator {
public:
  Locator(Warp &warp, const Instruction &instruction, LaneAccess access)
      : warp(warp), launch(*warp.launch), instruction(instruction),
        access(access) {}

  uint8_t *locate() {
    uint64_t address = access.address;
    if (!requireAligned(warp, instruction, access.lane, address, access.bytes))
      return nullptr;
    switch (instruction.space) {
    case Space::Shared:
      // Shared addresses may be held in 32-bit registers.
      return inShared(static_cast<uint32_t>(address));
    case Space::Local:
      return inLocal(address);
    case Space::Param:
      return inParameters(address);
    case Space::Global:
      return inGlobal();
    default:
      break;
    }
    switch (getWindow(address)) {
    case kSharedWindow:
      return inShared(address - kSharedWindow);
    case kLocalWindow:
      return inLocal(address - kLocalWindow);
    case kParamWindow:
      return inParameters(address - kParamWindow);
    default:
      return inGlobal();
    }
  }

private:
  template <typename... Parts>
  [[gnu::cold, gnu::noinline]] uint8_t *fail(CUresult code,
                                             const Parts &...problem) {
    warp.fail(instruction, access.lane, code, concat(problem...));
    return nullptr;
  }

  /// Marks a store's bytes; for other accesses, tells if all are written.
  bool useWrittenFlags(uint8_t *flags) const {
    if (access.op != MemoryOp::Store)
      return !std::memchr(flags, 0, access.bytes);
    std::memset(flags, 1, access.bytes);
    return true;
  }

  bool fitsIn(uint64_t offset, uint64_t size) const {
    return offset < size && offset + access.bytes <= size;
  }

  uint8_t *inGlobal() {
    std::string problem;
    Allocation *allocation =
        resolveRange(launch.context, access.address, access.bytes, problem);
    if (!allocation)
      return fail(CUDA_ERROR_ILLEGAL_ADDRESS, problem);
    uint64_t offset = access.address - allocation->base;
    if (!useWrittenFlags(allocation->written + offset))
      return fail(CUDA_ERROR_ILLEGAL_ADDRESS,
                  "reads uninitialised global memory at offset ", offset,
                  " of ", allocation->describe());
    Footprint &footprint = launch.footprints[instruction.target];
    footprint.record();
    footprint = {allocation,
                 allocation->base,
                 allocation->size,
                 allocation->data,
                 allocation->written,
                 offset,
                 offset + access.bytes,
                 access.op != MemoryOp::Load};
    uint8_t *data = allocation->data + offset;
    bool isFine =
        access.op == MemoryOp::Load
            ? checkGlobalOrder<MemoryOp::Load>(warp, instruction, access, data)
            : checkGlobalOrder<MemoryOp::Store>(warp, instruction, access,
                                                data);
    return isFine ? data : nullptr;
  }

  uint8_t *inShared(uint64_t address) {
    using Outcome = SharedMemory::Outcome;
    Outcome outcome = warp.block->shared.access(address, access.bytes,
                                                warp.getThread(access.lane),
                                                access.op, access.stored);
    if (outcome.kind == Outcome::Fine)
      return outcome.data;
    if (outcome.kind == Outcome::OutOfBounds)
      return fail(CUDA_ERROR_ILLEGAL_ADDRESS, "out of bounds: ", access.bytes,
                  " bytes at shared address ", Hex{address},
                  " are in no shared variable");
    if (outcome.kind == Outcome::Uninitialised)
      return fail(CUDA_ERROR_ILLEGAL_ADDRESS,
                  "reads uninitialised shared memory at ", Hex{address},
                  "; if another thread writes it, a barrier is missing");
    if (outcome.kind == Outcome::CopyInFlight)
      return fail(CUDA_ERROR_LAUNCH_FAILED, "the cp.async of ",
                  launch.describeThread(outcome.otherThread), " to ",
                  Hex{address},
                  " may be in flight: that thread has not "
                  "waited for its group");
    return fail(CUDA_ERROR_LAUNCH_FAILED, "shared-memory race: ",
                launch.describeThread(outcome.otherThread),
                outcome.kind == Outcome::RacesWrite ? " wrote " : " read ",
                Hex{address}, " with no barrier in between");
  }

  uint8_t *inLocal(uint64_t offset) {
    uint64_t size = launch.kernel.localBytes;
    if (!fitsIn(offset, size))
      return fail(CUDA_ERROR_ILLEGAL_ADDRESS, "out of bounds: ", access.bytes,
                  " bytes at offset ", static_cast<int64_t>(offset), " of ",
                  size, " bytes of local memory");
    uint64_t position = access.lane * size + offset;
    if (!useWrittenFlags(warp.localWritten + position) &&
        !instruction.mayBeUnwritten)
      return fail(CUDA_ERROR_ILLEGAL_ADDRESS,
                  "reads uninitialised local memory at offset ", offset);
    return warp.local + position;
  }

  uint8_t *inParameters(uint64_t offset) {
    const std::vector<uint8_t> &parameters = launch.config.parameters;
    if (access.op != MemoryOp::Load)
      return fail(CUDA_ERROR_ILLEGAL_ADDRESS, "writes to a kernel parameter");
    if (!fitsIn(offset, parameters.size()))
      return fail(CUDA_ERROR_ILLEGAL_ADDRESS, "out of bounds: offset ", offset,
                  " of ", parameters.size(), " bytes of parameters");
    return const_cast<uint8_t *>(&parameters[offset]);
  }

  Warp &warp;
  Launch &launch;
  const Instruction &instruction;
  LaneAccess access;
};

} // namespace

bool requireAligned(Warp &warp, const Instruction &instruction, unsigned lane,
                    uint64_t address, unsigned bytes) {
  if ((address & (bytes - 1)) == 0)
    return true;
  warp.fail(instruction, lane, CUDA_ERROR_MISALIGNED_ADDRESS,
            concat("misaligned address: ", Hex{address},
                   " is not a multiple of ", bytes));
  return false;
}

void reportRace(Warp &warp, const Instruction &instruction, LaneAccess access,
                GlobalRaces::Conflict conflict) {
  const Allocation &allocation = *findAllocation(access.address);
  bool isReadOnly = conflict.earlier.strength == Strength::ReadOnly ||
                    instruction.ordering.strength == Strength::ReadOnly;
  warp.fail(
      instruction, access.lane, CUDA_ERROR_LAUNCH_FAILED,
      concat(isReadOnly
                 ? "the kernel writes memory that it reads with ld.global.nc: "
                 : "global-memory race: ",
             warp.launch->describe(conflict.earlier),
             conflict.wrote ? " wrote" : " read", " offset ",
             access.address - allocation.base, " of ", allocation.describe(),
             isReadOnly
                 ? ""
                 : ", with no barrier, or release and acquire, in between"));
}

uint8_t *locateAnywhere(Warp &warp, const Instruction &instruction,
                        LaneAccess access) {
  return Locator(warp, instruction, access).locate();
}

} // namespace hloc::gpusim
