// Fourier transforms, through cuFFT.

#include "runtime/cuda/LibraryCall.h"

namespace hloc::runtime {
namespace {

class Fft final : public LibraryCall {
public:
  using LibraryCall::LibraryCall;

  ~Fft() override {
    if (hasHandle)
      api->cufftDestroy(handle);
  }

  Status plan(const CallSite &) {
    bool isWide = problem.complex_type == HLOC_C128;
    int64_t kind = problem.kind;
    type = kind == HLOC_FFT_FROM_REAL ? (isWide ? CUFFT_D2Z : CUFFT_R2C)
           : kind == HLOC_FFT_TO_REAL ? (isWide ? CUFFT_Z2D : CUFFT_C2R)
                                      : (isWide ? CUFFT_Z2Z : CUFFT_C2C);
    direction = kind == HLOC_FFT_INVERSE ? CUFFT_INVERSE : CUFFT_FORWARD;
    choice = "cuFFT";

    Result<FftApi *> loaded = device.getFft();
    HLOC_TRY(loaded);
    api = *loaded;
    HLOC_TRY(checkPlan(api->cufftCreate(&handle)));
    hasHandle = true;
    HLOC_TRY(checkPlan(api->cufftSetAutoAllocation(handle, 0)));
    long long lengths[] = {problem.lengths[0], problem.lengths[1],
                           problem.lengths[2]};
    // Null layouts mean dense arrays, one after another.
    return checkPlan(api->cufftMakePlanMany64(
        handle, problem.rank, lengths, nullptr, 1, 0, nullptr, 1, 0, type,
        problem.batch, &scratchSize));
  }

  bool isCapturable() const override { return true; }

  Status run(void *const *buffers) override {
    HLOC_TRY(checkRun(api->cufftSetStream(handle, device.getStream())));
    if (scratchSize != 0)
      HLOC_TRY(checkRun(api->cufftSetWorkArea(handle, getOperand(buffers, 2))));
    switch (type) {
    case CUFFT_C2C:
      return execute(api->cufftExecC2C, buffers, direction);
    case CUFFT_Z2Z:
      return execute(api->cufftExecZ2Z, buffers, direction);
    case CUFFT_R2C:
      return execute(api->cufftExecR2C, buffers);
    case CUFFT_D2Z:
      return execute(api->cufftExecD2Z, buffers);
    case CUFFT_C2R:
      return execute(api->cufftExecC2R, buffers);
    default:
      return execute(api->cufftExecZ2D, buffers);
    }
  }

  hloc_abi_fft problem = {};

private:
  template <typename In, typename Out, typename... Rest>
  Status execute(cufftResult (*function)(cufftHandle, In *, Out *, Rest...),
                 void *const *buffers, Rest... rest) {
    return checkRun(
        function(handle, reinterpret_cast<In *>(getOperand(buffers, 0)),
                 reinterpret_cast<Out *>(getOperand(buffers, 1)), rest...));
  }

  const FftApi *api = nullptr;
  cufftHandle handle = 0;
  bool hasHandle = false;
  cufftType type = CUFFT_C2C;
  int direction = CUFFT_FORWARD;
};

} // namespace

PlannedCall planFft(const CallSite &site) { return planCall<Fft>(site); }

} // namespace hloc::runtime
