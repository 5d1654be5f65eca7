// The setting of GPU tests, which run under hloc-gpusim or on a real card.

#ifndef HLOC_TEST_RUNTIME_GPUTEST_H
#define HLOC_TEST_RUNTIME_GPUTEST_H

#include "runtime/cuda/Libraries.h"
#include "test/runtime/TestArtifact.h"

namespace hloc {

/// Works on the last GPU, so that any use of GPU 0 by default shows.
class GpuTest : public testing::Test {
protected:
  void SetUp() override {
    auto loaded = runtime::DriverApi::load();
    ASSERT_TRUE(loaded) << loaded.error().getMessage();
    driver = *loaded;
    ASSERT_EQ(driver.cuInit(0), CUDA_SUCCESS);
    ASSERT_EQ(driver.cuDeviceGetCount(&ordinal), CUDA_SUCCESS);
    device = "gpu:" + std::to_string(--ordinal);
    options.device = device.c_str();
  }

  bool isSimulated() const {
    char name[64] = {};
    driver.cuDeviceGetName(name, sizeof(name) - 1, ordinal);
    return std::string_view(name).contains("hloc-gpusim");
  }

  /// 12040 for CUDA 12.4.
  int getDriverVersion() const {
    int version = 0;
    EXPECT_EQ(driver.cuDriverGetVersion(&version), CUDA_SUCCESS);
    return version;
  }

  runtime::DriverApi driver = {};
  int ordinal = 0;
  std::string device;
  SessionOptions options;
};

/// Sets a variable of the environment for a while.
class ScopedVariable {
public:
  ScopedVariable(const char *name, const char *value) : name(name) {
    if (const char *old = std::getenv(name))
      saved = old;
    setenv(name, value, 1);
  }
  ~ScopedVariable() {
    if (saved)
      setenv(name, saved->c_str(), 1);
    else
      unsetenv(name);
  }

private:
  const char *name;
  std::optional<std::string> saved;
};

} // namespace hloc

#endif // HLOC_TEST_RUNTIME_GPUTEST_H
