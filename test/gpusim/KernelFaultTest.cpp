// Faults inside kernels, each beside a twin that differs only in the fault.

#include "test/gpusim/Scenario.h"

namespace hloc::gpusim {
namespace {

/// Runs 64 threads over 64 zeroed words.
void expectKernelCaught(const std::string &message, const std::string &before,
                        const std::string &bad, const std::string &good,
                        const std::string &after = "") {
  expectCaught(message, [&](bool planted) {
    launch(loadKernel(wrapKernel(before + (planted ? bad : good) + after)),
           {2, 64}, upload(std::vector<int>(64)));
    EXPECT_EQ(cuCtxSynchronize() != CUDA_SUCCESS, planted);
  });
}

/// Leaves the address of the thread's word in %r1, and of its neighbour's in
/// the same and in the other warp in %r2 and %r3.
const std::string kShared = R"(.shared .align 4 .b8 tile[256];
  mov.u32 %r0, tile; mad.lo.u32 %r1, thread, 4, %r0;
  xor.b32 %r2, thread, 1; mad.lo.u32 %r2, %r2, 4, %r0;
  xor.b32 %r3, thread, 32; mad.lo.u32 %r3, %r3, 4, %r0;)";
const std::string kFilledShared =
    kShared + "st.shared.b32 [%r1], 0; bar.sync 0;";

TEST(KernelFault, MessageNamesKernelLineAndThread) {
  expectKernelCaught(
      "fault: kernel test: PTX line 7 (st.global.b32), block (1,0,0), thread "
      "(63,0,0): "
      "out of bounds: 4 bytes at offset 256 of the 256-byte allocation",
      "setp.eq.u32 %p1, block, 1;", "@%p1 st.global.b32 [own+4], 1;",
      "@%p1 st.global.b32 [own], 1;");
}

TEST(KernelFault, OutOfBounds) {
  expectKernelCaught("at offset -4 of", "", "ld.b32 %r1, [own+-4];",
                     "ld.b32 %r1, [own];");
  expectKernelCaught("in no shared variable", kShared,
                     "st.shared.b32 [%r1+4], 0;", "st.shared.b32 [%r1], 0;");
  expectKernelCaught("8 bytes of local memory", ".local .align 4 .b8 stack[8];",
                     "st.local.b32 [stack+8], 0;",
                     "st.local.b32 [stack+4], 0;");
}

TEST(KernelFault, WordAtomicOnUnpaddedBuffer) {
  expectCaught("out of bounds", [](bool planted) {
    launch(loadKernel(wrapKernel("atom.global.cas.b32 %r1, [base], 0, 1;")), {},
           upload(std::vector<char>(planted ? 3 : 4)));
  });
}

TEST(KernelFault, Misaligned) {
  expectKernelCaught("is not a multiple of 16",
                     "ld.global.v4.b32 {%r1, %r2, %r3, %r4}, ", "[base+8];",
                     "[base+16];");
  expectKernelCaught("is not a multiple of 8", kShared,
                     "st.shared.b64 [tile], 0;", "st.shared.b32 [tile], 0;");
}

TEST(KernelFault, UninitialisedReads) {
  expectKernelCaught("uninitialised shared", kShared, "",
                     "st.shared.b32 [%r1], 0;", "ld.shared.b32 %r4, [%r1];");
  expectKernelCaught("uninitialised local", ".local .align 4 .b8 stack[4];",
                     "st.local.b16 [stack], 0;", "st.local.b32 [stack], 0;",
                     "ld.local.b32 %r4, [stack];");
  // The state travels with a copy between buffers.
  expectCaught("uninitialised global memory at offset 12", [](bool planted) {
    CUdeviceptr source = allocate(16);
    CUdeviceptr copy = upload(std::vector<int>(4));
    cuMemsetD8(source, 0, planted ? 15 : 16);
    cuMemcpyDtoD(copy, source, 16);
    launch(loadKernel(wrapKernel("ld.global.b32 %r1, [own];")), {1, 4}, copy);
  });
}

TEST(KernelFault, HostPointerAsArgument) {
  expectCaught("is not device memory", [](bool planted) {
    static int word;
    launch(loadKernel(wrapKernel("st.b32 [base], 1;")), {},
           planted ? std::bit_cast<CUdeviceptr>(&word) : allocate(4));
  });
}

TEST(KernelFault, SharedMemoryRaces) {
  expectKernelCaught(
      "shared-memory race", kFilledShared + "st.shared.b32 [%r1], 1;",
      "bar.warp.sync -1;", "bar.sync 0;", "ld.shared.b32 %r4, [%r3];");
  expectKernelCaught("race: thread", kFilledShared + "st.shared.b32 [%r1], 1;",
                     "", "bar.warp.sync -1;", "ld.shared.b32 %r4, [%r2];");
  expectKernelCaught(
      "thread (1,0,0) read 0x",
      kFilledShared +
          "setp.eq.u32 %p1, thread, 1; @%p1 ld.shared.b32 %r4, [tile];",
      "", "bar.warp.sync -1;",
      "setp.eq.u32 %p1, thread, 0; @%p1 st.shared.b32 [tile], 1;");
  expectKernelCaught(") wrote 0x", kFilledShared,
                     "st.shared.b32 [tile], thread;",
                     "red.shared.add.u32 [tile], thread;");
}

TEST(KernelFault, DivergentBarriers) {
  expectKernelCaught("exited without reaching it", "setp.ge.u32 %p1, thread, ",
                     "40;", "64;", "@%p1 ret; bar.sync 0;");
  expectKernelCaught("waits at another barrier", "setp.eq.u32 %p1, 1, ",
                     "thread;", "block;",
                     "@%p1 bra other; bar.sync 0; ret; other: bar.sync 0;");
}

TEST(KernelFault, ShufflesNamingAbsentLanes) {
  const std::string half =
      "and.b32 %r1, thread, 16; setp.ne.u32 %p1, %r1, 0; @%p1 ret;";
  expectKernelCaught("names absent lanes: 0xffff0000",
                     half + "shfl.sync.bfly.b32 %r2, thread, 1, 31, ", "-1;",
                     "0xffff;");
  expectKernelCaught("reads absent lane 16",
                     half + "shfl.sync.idx.b32 %r2, thread, ", "16", "15",
                     ", 31, 0xffff;");
}

TEST(KernelFault, Trap) {
  expectKernelCaught("trapped", "setp.eq.u32 %p1, thread, ", "63;", "64;",
                     "@%p1 trap;");
}

TEST(KernelFault, UnknownPtx) {
  expectKernelCaught("line 7: unknown PTX 'pmevent'", "", "pmevent 1;", "");
  expectKernelCaught("the modifier .xorsign", "min", ".xorsign.abs", "",
                     ".f32 %r1, thread, thread;");
  expectKernelCaught("'%clock'", "mov.u32 %r1, ", "%clock;", "%laneid;");
  expectKernelCaught("should be the end of 'mov.u32'", "mov.u32 %r1, 1", " 2;",
                     ";");
}

TEST(KernelFault, PtxThatPtxasRejects) {
  if (!hasPtxas())
    GTEST_SKIP() << "no ptxas";
  expectKernelCaught("ptxas rejects", "add.s32 %r1, thread, ", "base;",
                     "block;");
  expectClean("--no-ptxas", [] {
    openGpu();
    EXPECT_NE(loadKernel(wrapKernel("add.s32 %r1, thread, base;")), nullptr);
  });
}

TEST(KernelFault, TooMuchStaticSharedMemory) {
  expectKernelCaught("the limit is 49152", ".shared .b8 tile[", "49153",
                     "49152", "];");
}

uint64_t getFirstWord(const std::string &body, Grid grid) {
  CUdeviceptr word = upload<uint32_t>({0});
  launch(loadKernel(wrapKernel(body)), grid, word);
  return download<uint32_t>(word, 1)[0];
}

TEST(Seed, PermutesBlocks) {
  expectVariesWithSeed(
      [] { return getFirstWord("st.volatile.b32 [base], block;", {64, 1}); });
}

TEST(Seed, PermutesWarps) {
  expectVariesWithSeed([] {
    return getFirstWord("shr.u32 %r1, thread, 5; st.volatile.b32 [base], %r1;",
                        {1, 1024});
  });
}

TEST(Seed, PermutesAtomics) {
  expectVariesWithSeed([] {
    return getFirstWord("atom.exch.b32 %r1, [base], thread;", {1, 32});
  });
}

TEST(Seed, PerturbsApproximations) {
  expectVariesWithSeed([] {
    return getFirstWord("add.u32 %r1, thread, 2; cvt.rn.f32.u32 %r1, %r1; "
                        "rsqrt.approx.f32 %r1, %r1;"
                        "red.xor.b32 [base], %r1;",
                        {1, 32});
  });
}

} // namespace
} // namespace hloc::gpusim
