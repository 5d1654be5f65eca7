// Corners of single instructions, with answers worked out from the PTX manual.

#include "test/gpusim/Scenario.h"

namespace hloc::gpusim {
namespace {

struct Case {
  /// Leaves its result in %r1.
  const char *ptx;
  uint32_t expected;
};

void expectResults(const std::vector<Case> &cases) {
  expectClean("", [&] {
    openGpu();
    std::string body;
    for (size_t i = 0; i < cases.size(); ++i)
      body += concat("{", cases[i].ptx, "} st.b32 [base+", 4 * i, "], %r1;\n");
    CUdeviceptr results = allocate(4 * cases.size());
    launch(loadKernel(wrapKernel(body)), {}, results);
    std::vector<uint32_t> actual = download<uint32_t>(results, cases.size());
    for (size_t i = 0; i < cases.size(); ++i)
      EXPECT_EQ(concat(Hex{actual[i]}), concat(Hex{cases[i].expected}))
          << cases[i].ptx;
  });
}

TEST(Instruction, Integers) {
  expectResults({
      {"mul.hi.s32 %r1, -2, 3;", 0xffffffff},
      {"mul.hi.u32 %r1, -2, 3;", 2},
      {"mad.wide.s32 %d1, -1, 2, 1; mov.b64 {_, %r1}, %d1;", 0xffffffff},
      {"mul24.lo.s32 %r1, 0xffffff, 5;", 0xfffffffb},
      {"add.cc.u32 %r2, -1, 1; addc.u32 %r1, 5, 0;", 6},
      {"sub.cc.u32 %r2, 0, 1; subc.u32 %r1, 5, 1;", 3},
      {"mad.lo.cc.u32 %r2, -1, 1, 1; madc.hi.u32 %r1, -1, 4, 0;", 4},
      {"add.sat.s32 %r1, 0x7fffffff, 1;", 0x7fffffff},
      {"div.s32 %r1, 0x80000000, -1;", 0x80000000},
      {"rem.s32 %r1, -7, 4;", 0xfffffffd},
      {"sad.s32 %r1, -3, 4, 10;", 17},
      {"dp4a.s32.u32 %r1, 0x01ff, 0x02ff, 1000;", 747},
  });
}

TEST(Instruction, Bits) {
  expectResults({
      {"shl.b32 %r1, 1, 32;", 0},
      {"shr.s32 %r1, -8, 99;", 0xffffffff},
      {"shf.l.wrap.b32 %r1, 0x80000000, 1, 33;", 3},
      {"shf.r.clamp.b32 %r1, 1, 2, 40;", 2},
      {"bfe.s32 %r1, 0xa0, 4, 4;", 0xfffffffa},
      {"bfe.u32 %r1, 0xf0000000, 28, 8;", 0xf},
      {"bfi.b32 %r1, 0xff, 0x1000, 4, 4;", 0x10f0},
      {"bfind.s32 %r1, -16;", 3},
      {"prmt.b32 %r1, 0x33221180, 0x77665544, 0x8740U;", 0xff774480},
      {"lop3.b32 %r1, 0xf0, 0xcc, 0xaa, 0x1a;", 0x1a},
      {"szext.clamp.s32 %r1, 0x80, 8;", 0xffffff80},
      {"bmsk.clamp.b32 %r1, 4, 8;", 0xff0},
      {"mov.b16 %h1, 1; mov.b16 %h2, -2; mov.b32 %r1, {%h1, %h2};", 0xfffe0001},
  });
}

TEST(Instruction, Floats) {
  expectResults({
      {"add.rp.f32 %r1, 1.0, 0f00000001;", 0x3f800001},
      {"fma.rm.f32 %r1, 0f80000001, 1.0, 1.0;", 0x3f7fffff},
      {"div.rz.f32 %r1, 1.0, 3.0;", 0x3eaaaaaa},
      {"mul.f32 %r1, 0f00800000, 0.5;", 0x00400000},
      {"mul.ftz.f32 %r1, 0f80800000, 0.5;", 0x80000000},
      {"sub.f32 %r1, 0f7f800000, 0f7f800000;", 0x7fffffff},
      {"min.f32 %r1, 0f00000000, 0f80000000;", 0x80000000},
      {"max.f32 %r1, 0f7fc00000, 1.0;", 0x3f800000},
      {"max.NaN.f32 %r1, 0f7fc00000, 1.0;", 0x7fffffff},
      {"copysign.f32 %r1, -1.0, 2.0;", 0xc0000000},
      {"ex2.approx.f32 %r1, 3.0;", 0x41000000},
      {"mov.b32 %r2, 0x40003c00; fma.rn.f16x2 %r1, %r2, %r2, %r2;", 0x46004000},
      {"mov.b32 %r2, 0x40003f80; neg.bf16x2 %r1, %r2;", 0xc000bf80},
      {"setp.ltu.f32 %p1, 0f7fc00000, 1.0; selp.b32 %r1, 1, 2, %p1;", 1},
      {"setp.ne.f32 %p1|%p2, 0f7fc00000, 1.0; setp.eq.and.s32 %p3, 1, 1, !%p2; "
       "or.pred %p1, %p1, %p3; selp.b32 %r1, 1, 2, %p1;",
       2},
      {"set.gt.f32.s32 %r1, 1, -1;", 0x3f800000},
  });
}

TEST(Instruction, Conversions) {
  expectResults({
      {"cvt.rni.s32.f32 %r1, 2.5;", 2},
      {"cvt.rmi.s32.f32 %r1, -0.5;", 0xffffffff},
      {"cvt.rzi.s32.f32 %r1, 0f7f800000;", 0x7fffffff},
      {"cvt.rzi.u32.f32 %r1, 0f7fc00000;", 0},
      {"cvt.rzi.s32.f64 %r1, 0d7ff8000000000000;", 0x80000000},
      {"cvt.rz.f32.u64 %r1, -1;", 0x5f7fffff},
      {"cvt.rp.f32.s32 %r1, 0x1000001;", 0x4b800001},
      {"mov.b32 %r2, 300; cvt.sat.u8.s32 %r1, %r2;", 255},
      {"mov.b32 %r2, 0x180; cvt.s32.s8 %r1, %r2;", 0xffffff80},
      {"cvt.rn.f16x2.f32 %r1, 65520.0, 0f33000001;", 0x7c000001},
      {"cvt.rz.f16x2.f32 %r1, 70000.0, 0f33000001;", 0x7bff0000},
      {"cvt.rn.bf16x2.f32 %r1, 0f3f818000, 0f00008000;", 0x3f820000},
      {"mov.b16 %h1, 0x8001; cvt.f32.f16 %r1, %h1;", 0xb3800000},
      {"mov.b16 %h1, 0x0001; cvt.f32.bf16 %r1, %h1;", 0x00010000},
      {"cvt.rna.tf32.f32 %r1, 0f3f801000;", 0x3f802000},
      {"cvt.rn.tf32.f32 %r1, 0f3f801000;", 0x3f800000},
      {"cvt.rz.tf32.f32 %r1, 0f3f803fff;", 0x3f802000},
  });
}

TEST(Instruction, ControlAndMemory) {
  expectResults({
      {"list: .branchtargets a, b; mov.b32 %r2, 1; brx.idx %r2, list; a: trap; "
       "b: mov.b32 %r1, 7;",
       7},
      {"mov.b32 %r1, 0; a: add.u32 %r1, %r1, 3; setp.lt.u32 %p1, %r1, 10; @%p1 "
       "bra a;",
       12},
      {".local .b8 byte; st.local.b8 [byte], 0xfe; cvta.local.u64 %d1, byte; "
       "ld.s8 %r1, [%d1];",
       0xfffffffe},
      {".shared .b32 word; cvta.shared.u64 %d1, word; st.b32 [%d1], 5; "
       "atom.shared.inc.u32 %r2, [word], 5; ld.b32 %r1, [%d1];",
       0},
  });
}

} // namespace
} // namespace hloc::gpusim
