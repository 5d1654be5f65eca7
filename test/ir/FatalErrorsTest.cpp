#include "compiler/io/FatalErrors.h"

#include "llvm/Support/ErrorHandling.h"

#include <gtest/gtest.h>

namespace hloc {
namespace {

TEST(FatalErrorsTest, LeaveAMessage) {
  auto fail = [] {
    handleFatalErrors(std::abort);
    llvm::report_fatal_error("cannot select");
  };
  EXPECT_EXIT(fail(), testing::ExitedWithCode(1),
              "internal error: cannot select");
}

} // namespace
} // namespace hloc
