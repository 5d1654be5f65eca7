// A kernel decoded for execution. Calls are inlined, and every operand is a
// row of the warp's register file: constants and special registers too.

#ifndef HLOC_TOOLS_GPUSIM_PTX_KERNEL_H
#define HLOC_TOOLS_GPUSIM_PTX_KERNEL_H

#include "tools/gpusim/ptx/Fragment.h"
#include "tools/gpusim/ptx/Syntax.h"

#include <array>
#include <map>
#include <string>

namespace hloc::gpusim {

struct Instruction;
struct Warp;

inline constexpr unsigned kWarpSize = 32;
/// One bit for each lane of a warp.
using Mask = uint32_t;
using Row = uint32_t;
using Handler = void (*)(Warp &, const Instruction &, Mask);

/// The rows that every kernel has. Each triple is x, y, z.
enum FixedRow : uint8_t {
  /// Takes results that are not wanted; as a guard, means none.
  SinkRow,
  CarryRow,
  ThreadRow,
  BlockSizeRow = ThreadRow + 3,
  BlockRow = BlockSizeRow + 3,
  GridSizeRow = BlockRow + 3,
  LaneRow = GridSizeRow + 3,
  WarpRow,
  /// %lanemask_eq, _lt, _le, _gt and _ge.
  LaneMaskRow,
  DynamicSharedSizeRow = LaneMaskRow + 5,
  FixedRowCount,
};

enum class Flow : uint8_t {
  Next,
  Branch,
  /// Branches through the table `target`, by the index in rows[0].
  Switch,
  Exit,
  /// Waits for the whole block. The handler, if any, runs once on release.
  Barrier,
  /// Waits for the lanes that the row `target` names, then runs the handler.
  Converge,
  /// Runs the handler, which may be waiting for another warp or block to write,
  /// and then lets those run.
  Poll,
};

/// Which other accesses to global memory one may be unordered with.
enum class Strength : uint8_t {
  Weak,
  /// ld.global.nc: nothing may write there during the whole launch.
  ReadOnly,
  /// Atomic, volatile or relaxed: other strong ones within its scope.
  StrongInBlock,
  Strong,
};

struct Ordering {
  Strength strength = Strength::Weak;
  bool acquires = false, releases = false;
};

struct Instruction {
  Handler run = nullptr;
  /// What `run` wraps, when it sets a rounding mode.
  Handler inner = nullptr;
  /// Results first.
  std::array<Row, 6> rows{};
  Row guard = SinkRow;
  bool guardInverted = false;
  /// A statement may become several instructions, and is counted by its first.
  bool beginsStatement = false;
  /// A call's arguments may hold unwritten padding.
  bool mayBeUnwritten = false;
  Flow flow = Flow::Next;
  Space space = Space::Generic;
  Ordering ordering;
  /// A branch's destination, or a memory access's Footprint.
  uint32_t target = 0;
  /// Whatever else the handler needs.
  uint32_t mode = 0;
  int rounding = 0;
  uint32_t line = 0;
  int64_t offset = 0;
  std::string_view name;
};

struct Extent {
  uint64_t offset;
  uint64_t size;
};

struct Kernel {
  const FunctionSyntax *syntax = nullptr;
  std::vector<Instruction> code;
  std::vector<std::vector<uint32_t>> branchTables;
  std::vector<Fragment> fragments;
  Row rowCount = FixedRowCount;
  std::map<uint64_t, Row> constants;
  uint32_t footprintCount = 0;
  bool hasBarrier = false, polls = false;

  std::vector<Extent> parameters;
  uint64_t parameterBytes = 0;
  /// For each thread.
  uint64_t localBytes = 0;

  /// Static variables, with gaps between them that belong to none.
  std::vector<Extent> sharedVariables;
  uint64_t staticSharedBytes = 0;
  /// The narrowest access that may reach shared memory.
  unsigned sharedGranule = 16;
};

/// Dynamic shared memory begins here, and static variables after its end.
inline constexpr uint64_t kDynamicSharedOffset = 1024;
inline constexpr uint64_t kMaxSharedBytes = 227 << 10;
inline constexpr uint64_t kMaxStaticSharedBytes = 48 << 10;
inline constexpr uint64_t kStaticSharedOffset = 256 << 10;

/// Generic addresses of the other spaces, far from any that Linux maps.
inline constexpr uint64_t kSharedWindow = uint64_t{0x51} << 56;
inline constexpr uint64_t kLocalWindow = uint64_t{0x52} << 56;
inline constexpr uint64_t kParamWindow = uint64_t{0x53} << 56;
constexpr uint64_t getWindow(uint64_t address) { return address >> 56 << 56; }

/// The addresses of a module's .global and .const variables.
using GlobalAddresses = std::map<std::string_view, uint64_t>;

/// Reports a fault on PTX that the simulator does not know.
Kernel decodeKernel(const ModuleSyntax &module, const FunctionSyntax &function,
                    const GlobalAddresses &globals);

} // namespace hloc::gpusim

#endif
