// PTX, as the simulator parses it.

#include "test/fuzz/Fuzzer.h"
#include "tools/gpusim/core/Machine.h"
#include "tools/gpusim/ptx/Syntax.h"

// The simulator's own fault lasts as long as the process.
static CUresult fault;
void hloc::gpusim::reportFault(CUresult code, const std::string &) {
  fault = code;
}
CUresult hloc::gpusim::getFault() { return fault; }

void hloc::fuzz(std::string_view bytes) {
  fault = CUDA_SUCCESS;
  gpusim::parseModule(bytes);
}
