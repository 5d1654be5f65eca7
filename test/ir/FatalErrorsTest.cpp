#include "compiler/FatalErrors.h"

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Signals.h"

#include <gtest/gtest.h>

namespace hloc {
namespace {

TEST(FatalErrorsTest, LeaveAMessageAndNoFile) {
  llvm::SmallString<128> path;
  ASSERT_FALSE(llvm::sys::fs::createTemporaryFile("half", "so", path));
  auto fail = [&] {
    handleFatalErrors(std::abort);
    llvm::sys::RemoveFileOnSignal(path);
    llvm::report_fatal_error("cannot select");
  };
  EXPECT_EXIT(fail(), testing::ExitedWithCode(1),
              "internal error: cannot select");
  EXPECT_FALSE(llvm::sys::fs::exists(path));
}

} // namespace
} // namespace hloc
