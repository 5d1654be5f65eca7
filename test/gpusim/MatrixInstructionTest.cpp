// Corners and faults of mma, ldmatrix and cp.async.

#include "test/gpusim/Scenario.h"

#include <numeric>

namespace hloc::gpusim {
namespace {

/// %r1 is the thread's 16 bytes of the tile, %r2 those of a thread in the same
/// warp, and %d1 the thread's 16 bytes of global memory.
const std::string kTile = R"(.shared .align 16 .b8 tile[1024];
  mov.u32 %r0, tile; mad.lo.u32 %r1, thread, 16, %r0;
  xor.b32 %r2, thread, 1; mad.lo.u32 %r2, %r2, 16, %r0;
  mad.wide.u32 %d1, thread, 16, base;)";
const std::string kCopy = "cp.async.cg.shared.global [%r1], [%d1], 16;";
const std::string kCommit = "cp.async.commit_group;";
const std::string kCopied = kTile + kCopy + "cp.async.wait_all;";

/// One warp runs over 16-bit words that count up from 0, and leaves %r4 there.
std::vector<uint32_t> runOnCountingWords(const std::string &body) {
  std::vector<uint16_t> words(256);
  std::iota(words.begin(), words.end(), 0);
  CUdeviceptr data = upload(words);
  launch(loadKernel(wrapKernel(body + "bar.sync 0; st.b32 [own], %r4;")),
         {1, 32}, data);
  return download<uint32_t>(data, 32);
}

void expectInLane(unsigned lane, uint32_t expected, const std::string &body) {
  EXPECT_EQ(concat(Hex{runOnCountingWords(body)[lane]}), concat(Hex{expected}))
      << body;
}

void expectWarpCaught(const std::string &message, const std::string &before,
                      const std::string &bad, const std::string &good,
                      const std::string &after) {
  expectCaught(message, [&](bool planted) {
    launch(loadKernel(wrapKernel(before + (planted ? bad : good) + after)),
           {1, 32}, upload(std::vector<int>(128)));
  });
}

TEST(MatrixInstruction, LoadMatrix) {
  expectClean("", [] {
    openGpu();
    std::string load = kCopied + "bar.sync 0; ldmatrix.sync.aligned.m8n8";
    // Lane 9 has row 2, columns 2 and 3.
    expectInLane(9, 0x00130012, load + ".x1.shared.b16 {%r4}, [%r1];");
    expectInLane(9, 0x001b001a, load + ".x1.shared.b16 {%r4}, [%r2];");
    expectInLane(9, 0x005a0052,
                 load + ".x2.trans.shared.b16 {%r5, %r4}, [%r1];");
    expectInLane(9, 0x00d300d2,
                 load + ".x4.shared.b16 {%r5, %r6, %r7, %r4}, [%r1];");
  });
}

TEST(MatrixInstruction, CopiesFillWithZeros) {
  expectClean("", [] {
    openGpu();
    auto copy = [](const std::string &rest) {
      return kTile + "setp.eq.u32 %p1, thread, 1;" +
             "cp.async.ca.shared.global [%r1], " + rest +
             "; cp.async.wait_all; ld.shared.b32 %r4, [%r1+4];";
    };
    expectInLane(1, 0x000b000a, copy("[%d1], 8"));
    expectInLane(1, 0x0000000a, copy("[%d1], 8, 5"));
    expectInLane(1, 0, copy("[%d1+4096], 16, 0"));
    expectInLane(1, 0, copy("[%d1], 8, %p1"));
    expectInLane(2, 0x00130012, copy("[%d1], 8, %p1"));
  });
}

TEST(MatrixInstruction, ProductsRoundAsCardsDo) {
  expectClean("", [] {
    openGpu();
    auto multiply = [](const char *form, const char *a, const char *b,
                       const char *c) {
      return concat("mov.b32 %r1, ", a, "; mov.b32 %r2, ", b, "; mov.b32 %r3, ",
                    c, "; mma.sync.aligned.", form,
                    " {%r4, %r5, %r6, %r7}, {%r1, %r1}, {%r2}, "
                    "{%r3, %r3, %r3, %r3};");
    };
    const char *tf32 = "m16n8k4.row.col.f32.tf32.tf32.f32";
    // The low 13 bits are dropped: 4 * 1 * 1.
    expectInLane(0, 0x40800000,
                 multiply(tf32, "0x3f801fff", "0f3f800000", "0"));
    // 2^24 + 1.5 is truncated.
    expectInLane(0, 0x4b800000,
                 multiply(tf32, "0f3ec00000", "0f3f800000", "0x4b800000"));
    expectInLane(0, 0x8000000f,
                 multiply("m16n8k16.row.col.s32.s8.u8.s32", "0x01010101",
                          "0x01010101", "0x7fffffff"));
    expectInLane(0, 0x80000000,
                 multiply("m16n8k16.row.col.satfinite.s32.s8.u8.s32", "-1",
                          "-1", "0x80000010"));
  });
}

TEST(MatrixFault, CopiesInFlight) {
  const std::string read = "ld.shared.b32 %r4, [%r1];";
  expectWarpCaught("may be in flight", kTile + kCopy + kCommit,
                   "cp.async.wait_group 1;", "cp.async.wait_group 0;", read);
  expectWarpCaught("may be in flight", kTile + kCopy, "", kCommit,
                   "cp.async.wait_group 0; bar.sync 0;" + read);
  expectWarpCaught("may be in flight", kTile + kCopy, kCommit,
                   "cp.async.wait_all;", kCopy);
}

TEST(MatrixFault, CopiesNeedBarriers) {
  const std::string readOther = "ld.shared.b32 %r4, [%r2];";
  expectWarpCaught("shared-memory race", kTile + kCopy, "cp.async.wait_all;",
                   "cp.async.wait_all; bar.sync 0;", readOther);
  expectWarpCaught("shared-memory race", kTile + kCopy,
                   "bar.sync 0; cp.async.wait_all;",
                   "cp.async.wait_all; bar.warp.sync -1;",
                   "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r4}, [%r1];");
  expectWarpCaught(") read 0x", kCopied + "bar.sync 0;" + readOther, "",
                   "bar.sync 0;", kCopy);
}

TEST(MatrixFault, BadAddresses) {
  expectWarpCaught("is not a multiple of 16", kTile,
                   "cp.async.cg.shared.global [%r1], [own], 16, 4;",
                   "cp.async.ca.shared.global [%r1], [own], 4;", "");
  expectWarpCaught("out of bounds", kTile + "cp.async.cg.shared.global [%r1], ",
                   "[%d1+16]", "[%d1]", ", 16, 1;");
  expectWarpCaught(
      "is not a multiple of 16",
      kCopied + "bar.sync 0; ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r4}, ",
      "[%r1+8];", "[%r1+16];", "");
}

TEST(MatrixFault, PartOfAWarp) {
  expectWarpCaught("needs all 32 lanes", "setp.ge.u32 %p1, thread, ", "31;",
                   "32;",
                   "@%p1 ret; mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 "
                   "{%r1, %r2}, {thread}, {thread}, {block, block};");
}

} // namespace
} // namespace hloc::gpusim
