// Branches, calls, barriers, and the instructions through which lanes talk.

#include "tools/gpusim/core/Machine.h"
#include "tools/gpusim/ptx/Decoder.h"
#include "tools/gpusim/ptx/Lanes.h"

namespace hloc::gpusim {
namespace {

using LaneValues = std::array<uint64_t, kWarpSize>;

/// A copy, since the result may go to the same row.
LaneValues copyRow(const Warp &warp, Row row) {
  LaneValues values;
  std::copy_n(warp.getRow(row), kWarpSize, values.begin());
  return values;
}

Mask getMembers(const Warp &warp, const Instruction &instruction,
                unsigned lane) {
  return warp.getRow(instruction.target)[lane];
}

/// The last operand is the mask of lanes that take part.
void emitConverging(Decoder &decoder, Handler handler,
                    std::initializer_list<Row> rows, uint32_t mode = 0) {
  Row members = decoder.getSource(decoder.getOperandCount() - 1, kBits32);
  if (!decoder.take("sync"))
    decoder.refuse("only the .sync form exists from sm_70 on");
  Instruction &instruction = decoder.emit(handler, rows, mode);
  instruction.flow = Flow::Converge;
  instruction.target = members;
}

enum ShuffleKind : uint8_t { Up, Down, Butterfly, Indexed };

void runShuffle(Warp &warp, const Instruction &instruction, Mask lanes) {
  LaneValues values = copyRow(warp, instruction.rows[2]);
  forEachLane(lanes, [&](int lane) {
    int operand = warp.getRow(instruction.rows[3])[lane] & 31;
    int control = warp.getRow(instruction.rows[4])[lane] & 0x1f1f;
    int segment = control >> 8;
    int limit = (lane & segment) | (control & 31 & ~segment);
    int source = instruction.mode == Up     ? lane - operand
                 : instruction.mode == Down ? lane + operand
                 : instruction.mode == Butterfly
                     ? lane ^ operand
                     : (lane & segment) | (operand & ~segment);
    bool inRange = instruction.mode == Up ? source >= limit : source <= limit;
    if (!inRange)
      source = lane;
    Mask members = getMembers(warp, instruction, lane);
    if (members & ~lanes)
      warp.fail(instruction, lane, CUDA_ERROR_ILLEGAL_INSTRUCTION,
                concat("its mask names absent lanes: ", Hex{members & ~lanes},
                       " have exited or do not exist"));
    else if (!(members >> source & 1))
      warp.fail(instruction, lane, CUDA_ERROR_ILLEGAL_INSTRUCTION,
                concat("reads absent lane ", source,
                       ", which is outside its mask ", Hex{members}));
    warp.getRow(instruction.rows[0])[lane] = values[source];
    warp.getRow(instruction.rows[1])[lane] = inRange;
  });
}

void decodeShuffle(Decoder &decoder) {
  int kind = decoder.takeOneOf({"up", "down", "bfly", "idx"});
  Type type = decoder.takeType();
  emitConverging(decoder, kind < 0 ? nullptr : runShuffle,
                 {decoder.getResult(0), decoder.getSecondResult(0),
                  decoder.getSource(1, type), decoder.getSource(2, type),
                  decoder.getSource(3, type)},
                 kind);
}

void runVote(Warp &warp, const Instruction &instruction, Mask lanes) {
  Mask set = gatherPredicate(warp, instruction.rows[1]);
  forEachLane(lanes, [&](unsigned lane) {
    Mask members = getMembers(warp, instruction, lane) & lanes;
    Mask ballot = set & members;
    const Mask outcomes[] = {ballot == members, ballot != 0,
                             ballot == members || ballot == 0, ballot};
    warp.getRow(instruction.rows[0])[lane] = outcomes[instruction.mode];
  });
}

void decodeVote(Decoder &decoder) {
  int kind = decoder.takeOneOf({"all", "any", "uni", "ballot"});
  decoder.takeType();
  emitConverging(decoder, kind < 0 ? nullptr : runVote,
                 {decoder.getResult(0), decoder.getSource(1, kPredicate)},
                 kind);
}

template <typename T>
void runMatch(Warp &warp, const Instruction &instruction, Mask lanes) {
  LaneValues values = copyRow(warp, instruction.rows[2]);
  forEachLane(lanes, [&](unsigned lane) {
    Mask members = getMembers(warp, instruction, lane) & lanes;
    Mask equal = 0;
    forEachLane(members, [&](unsigned other) {
      if (fromBits<T>(values[other]) == fromBits<T>(values[lane]))
        equal |= 1U << other;
    });
    bool needsAll = instruction.mode;
    warp.getRow(instruction.rows[0])[lane] =
        needsAll && equal != members ? 0 : equal;
    warp.getRow(instruction.rows[1])[lane] = equal == members;
  });
}

void decodeMatch(Decoder &decoder) {
  Type type = decoder.takeType();
  emitConverging(decoder,
                 type.bits == 64 ? runMatch<uint64_t> : runMatch<uint32_t>,
                 {decoder.getResult(0), decoder.getSecondResult(0),
                  decoder.getSource(1, type)},
                 decoder.takeOneOf({"any", "all"}) == 1);
}

template <typename T>
void runReduce(Warp &warp, const Instruction &instruction, Mask lanes) {
  LaneValues values = copyRow(warp, instruction.rows[1]);
  forEachLane(lanes, [&](unsigned lane) {
    int64_t total = fromBits<T>(values[lane]);
    Mask others = getMembers(warp, instruction, lane) & lanes & ~(1U << lane);
    forEachLane(others, [&](unsigned other) {
      int64_t next = fromBits<T>(values[other]);
      const int64_t outcomes[] = {total + next,          std::min(total, next),
                                  std::max(total, next), total & next,
                                  total | next,          total ^ next};
      total = outcomes[instruction.mode];
    });
    warp.getRow(instruction.rows[0])[lane] = total;
  });
}

void decodeReduce(Decoder &decoder) {
  int kind = decoder.takeOneOf({"add", "min", "max", "and", "or", "xor"});
  Type type = decoder.takeType();
  Handler handler =
      type.kind == Type::Signed ? runReduce<int32_t> : runReduce<uint32_t>;
  emitConverging(decoder, kind < 0 || type.isFloat() ? nullptr : handler,
                 {decoder.getResult(0), decoder.getSource(1, type)}, kind);
}

void decodeActiveMask(Decoder &decoder) {
  decoder.takeType();
  decoder.emit(
      [](Warp &warp, const Instruction &instruction, Mask lanes) {
        forEachLane(lanes, [&](unsigned lane) {
          warp.getRow(instruction.rows[0])[lane] = lanes;
        });
      },
      {decoder.getResult(0)});
}

void runWarpBarrier(Warp &warp, const Instruction &instruction, Mask lanes) {
  while (lanes) {
    unsigned lane = std::countr_zero(lanes);
    Mask group = (getMembers(warp, instruction, lane) | 1U << lane) & lanes;
    warp.block->order.clock.synchronizeLanes(warp.index, group);
    lanes &= ~group;
  }
}

void runBarrierReduction(Warp &first, const Instruction &instruction, Mask) {
  unsigned set = 0;
  unsigned total = 0;
  for (const Warp &warp : first.block->warps) {
    set +=
        std::popcount(gatherPredicate(warp, instruction.rows[1]) & warp.live);
    total += std::popcount(warp.live);
  }
  const unsigned outcomes[] = {set, set == total, set != 0};
  for (const Warp &warp : first.block->warps)
    std::fill_n(warp.getRow(instruction.rows[0]), kWarpSize,
                outcomes[instruction.mode]);
}

void decodeBarrier(Decoder &decoder) {
  if (decoder.take("warp"))
    return emitConverging(decoder, runWarpBarrier, {});
  decoder.ignore({"cta", "aligned"});
  decoder.getKernel().hasBarrier = true;
  bool reduces = decoder.take("red");
  if (decoder.getOperandCount() != (reduces ? 3 : 1))
    return decoder.refuse("only barriers for the whole block are simulated");
  if (!reduces) {
    decoder.take("sync");
    decoder.emitFlow(Flow::Barrier);
    return;
  }
  int kind = decoder.takeOneOf({"popc", "and", "or"});
  decoder.takeType();
  decoder
      .emit(kind < 0 ? nullptr : runBarrierReduction,
            {decoder.getResult(0), decoder.getSource(2, kPredicate)}, kind)
      .flow = Flow::Barrier;
}

void decodeBranch(Decoder &decoder) {
  decoder.take("uni");
  decoder.emitFlow(Flow::Branch, decoder.getLabel(0));
}

void decodeIndexedBranch(Decoder &decoder) {
  decoder.ignore({"idx", "uni"});
  Row index = decoder.getSource(0, kBits32);
  decoder.emitFlow(Flow::Switch, decoder.getBranchTable(1)).rows[0] = index;
}

void decodeCall(Decoder &decoder) {
  decoder.take("uni");
  decoder.emitCall();
}

void decodeReturn(Decoder &decoder) {
  decoder.take("uni");
  decoder.emitReturn();
}

void decodeTrap(Decoder &decoder) {
  decoder.emit(
      [](Warp &warp, const Instruction &instruction, Mask lanes) {
        warp.fail(instruction, std::countr_zero(lanes),
                  CUDA_ERROR_LAUNCH_FAILED, "the kernel trapped");
      },
      {});
}

constexpr Opcode kOpcodes[] = {
    {"activemask", decodeActiveMask},
    {"bar", decodeBarrier},
    {"barrier", decodeBarrier},
    {"bra", decodeBranch},
    {"brx", decodeIndexedBranch},
    {"call", decodeCall},
    {"exit", [](Decoder &decoder) { decoder.emitFlow(Flow::Exit); }},
    {"match", decodeMatch},
    {"nanosleep", [](Decoder &decoder) { decoder.takeType(); }},
    {"redux", decodeReduce},
    {"ret", decodeReturn},
    {"shfl", decodeShuffle},
    {"trap", decodeTrap},
    {"vote", decodeVote},
};

} // namespace

std::span<const Opcode> getControlOpcodes() { return kOpcodes; }

} // namespace hloc::gpusim
