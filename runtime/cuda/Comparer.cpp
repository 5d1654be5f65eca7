#include "runtime/cuda/Comparer.h"

#include <algorithm>

namespace hloc::runtime {

constexpr unsigned kThreads = 256, kElementsPerThread = 16, kMaxBlocks = 1024;

/// Floats that are not negative are ordered as their bits are, so the maxima
/// are of integers, and do not depend on the order of the threads.
constexpr char kCompare[] = R"(.version 7.0
.target sm_80
.address_size 64
.visible .entry compare(.param .b64 first, .param .b64 second, .param .b64 count,
                        .param .b64 result, .param .b32 size, .param .b32 isBrain) {
  .reg .pred is2, is4, is8, brain, done, p, q;
  .reg .b16 h, k;
  .reg .b32 a, b, largest, gap;
  .reg .b64 x, y, i, step, end, bytes, u, v;
  ld.param.b32 a, [isBrain];
  setp.ne.u32 brain, a, 0;
  ld.param.b32 a, [size];
  setp.eq.u32 is2, a, 2;
  setp.eq.u32 is4, a, 4;
  setp.eq.u32 is8, a, 8;
  cvt.u64.u32 bytes, a;
  ld.param.b64 x, [first];
  ld.param.b64 y, [second];
  ld.param.b64 end, [count];
  mov.u32 a, %tid.x;
  cvt.u64.u32 i, a;
  mov.u32 b, %ntid.x;
  mov.u32 a, %ctaid.x;
  mad.wide.u32 i, a, b, i;
  mov.u32 a, %nctaid.x;
  mul.wide.u32 step, a, b;
  mov.b32 largest, 0;
  mov.b32 gap, 0;
next:
  setp.ge.u64 done, i, end;
  @done bra finish;
  mad.lo.u64 u, i, bytes, x;
  mad.lo.u64 v, i, bytes, y;
  @is2 ld.global.b16 h, [u];
  @is2 ld.global.b16 k, [v];
  @is2 cvt.f32.f16 a, h;
  @is2 cvt.f32.f16 b, k;
  @brain mov.b32 a, {0, h};
  @brain mov.b32 b, {0, k};
  @is4 ld.global.b32 a, [u];
  @is4 ld.global.b32 b, [v];
  @is8 ld.global.b64 u, [u];
  @is8 ld.global.b64 v, [v];
  @is8 cvt.rn.f32.f64 a, u;
  @is8 cvt.rn.f32.f64 b, v;
  add.u64 i, i, step;
  testp.finite.f32 p, a;
  testp.finite.f32 q, b;
  xor.pred done, p, q;
  @done mov.b32 gap, 0x7f800000;
  and.pred p, p, q;
  @!p bra next;
  sub.f32 b, a, b;
  abs.f32 a, a;
  abs.f32 b, b;
  max.u32 largest, largest, a;
  max.u32 gap, gap, b;
  bra next;
finish:
  ld.param.b64 u, [result];
  red.global.max.u32 [u], largest;
  red.global.max.u32 [u+4], gap;
  ret;
})";

Result<Comparer::Difference> Comparer::compare(void *first, void *second,
                                               size_t count,
                                               hloc_element_type type,
                                               void *room) {
  const DriverApi &driver = device.getDriver();
  auto check = [&](CUresult result) {
    return device.check(result, "compare the results of algorithms");
  };
  if (!module) {
    CUmodule loaded = nullptr;
    HLOC_TRY(check(driver.cuModuleLoadData(&loaded, kCompare)));
    module = {loaded, driver.cuModuleUnload};
  }
  CUfunction kernel = nullptr;
  HLOC_TRY(check(driver.cuModuleGetFunction(&kernel, module.get(), "compare")));

  Difference difference = {};
  uint32_t size = hloc_element_type_size(type), isBrain = type == HLOC_BF16;
  void *arguments[] = {static_cast<void *>(&first),
                       static_cast<void *>(&second),
                       &count,
                       static_cast<void *>(&room),
                       &size,
                       &isBrain};
  unsigned blocks =
      std::min<size_t>(count / kThreads / kElementsPerThread + 1, kMaxBlocks);
  HLOC_TRY(
      check(driver.cuMemsetD8Async(reinterpret_cast<CUdeviceptr>(room), 0,
                                   sizeof(difference), device.getStream())));
  HLOC_TRY(
      check(driver.cuLaunchKernel(kernel, blocks, 1, 1, kThreads, 1, 1, 0,
                                  device.getStream(), arguments, nullptr)));
  HLOC_TRY(
      device.copy(&difference, room, sizeof(difference), Direction::ToHost));
  HLOC_TRY(device.synchronize());
  return difference;
}

} // namespace hloc::runtime
