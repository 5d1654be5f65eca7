// The floating-point mode that compiled code assumes.

#ifndef HLOC_RUNTIME_CPU_FLOATMODE_H
#define HLOC_RUNTIME_CPU_FLOATMODE_H

#include <cstdint>

namespace hloc::runtime {

/// Selects round-to-nearest, IEEE subnormals and no traps on this thread, and
/// restores the caller's mode afterwards. Only a write of the register is slow,
/// and the usual caller needs none.
class IeeeFloatMode {
public:
  IeeeFloatMode() : saved(read()) {
    if (differs())
      write(kIeee);
  }
  IeeeFloatMode(const IeeeFloatMode &) = delete;
  IeeeFloatMode &operator=(const IeeeFloatMode &) = delete;
  ~IeeeFloatMode() {
    if (differs())
      write(saved);
  }

private:
#if defined(__x86_64__)
  static constexpr uint64_t kIeee = 0x1f80;
  static constexpr uint64_t kStatusFlags = 0x3f;
  static uint64_t read() { return __builtin_ia32_stmxcsr(); }
  static void write(uint64_t mode) { __builtin_ia32_ldmxcsr(mode); }
#else
  static constexpr uint64_t kIeee = 0;
  static constexpr uint64_t kStatusFlags = 0;
  static uint64_t read() {
    uint64_t mode;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void write(uint64_t mode) { asm volatile("msr fpcr, %0" ::"r"(mode)); }
#endif

  bool differs() const { return (saved & ~kStatusFlags) != kIeee; }

  uint64_t saved;
};

} // namespace hloc::runtime

#endif // HLOC_RUNTIME_CPU_FLOATMODE_H
