#include "support/OutputFile.h"
#include "test/runtime/TestFiles.h"

#include <gmock/gmock.h>
#include <sys/resource.h>

namespace hloc {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

class OutputFileTest : public FolderTest {
protected:
  static bool save(const std::string &path, std::string_view bytes) {
    OutputFile file(path);
    file.write(bytes);
    return file.commit();
  }

  std::set<std::string> list() const {
    std::set<std::string> names;
    for (const fs::path &path : fs::directory_iterator(folder))
      names.insert(path.filename());
    return names;
  }

  void expectUntouched() const {
    EXPECT_THAT(list(), ElementsAre("file"));
    EXPECT_EQ(readWhole(getPath("file")), "old");
  }
};

TEST_F(OutputFileTest, KeepsTheMode) {
  std::string path = write("file", "old");
  for (auto mode : {fs::perms(0600), fs::perms(0775)}) {
    fs::permissions(path, mode);
    ASSERT_TRUE(save(path, "new"));
    EXPECT_EQ(fs::status(path).permissions(), mode);
  }
  EXPECT_EQ(readWhole(path), "new");
}

TEST_F(OutputFileTest, WritesThroughLinks) {
  fs::create_directory(getPath("inner"));
  fs::create_symlink("inner/link", getPath("link"));
  fs::create_symlink("../file", getPath("inner/link"));
  for (const char *content : {"where nothing was", "over a file"}) {
    ASSERT_TRUE(save(getPath("link"), content));
    EXPECT_EQ(readWhole(getPath("file")), content);
    EXPECT_TRUE(fs::is_symlink(getPath("link")));
  }
  fs::create_symlink("loop", getPath("loop"));
  EXPECT_FALSE(save(getPath("loop"), ""));
  EXPECT_EQ(errno, ELOOP);
}

TEST_F(OutputFileTest, LeavesNothingUnlessCommitted) {
  OutputFile(write("file", "old")).write("new");
  expectUntouched();
}

TEST_F(OutputFileTest, LeavesNothingWhenInterrupted) {
  std::string path = write("file", "old");
  auto writeUntil = [&](int signal) {
    {
      std::signal(signal, SIG_DFL);
      OutputFile file(path);
      file.write("new");
      raise(signal);
    }
    _exit(0);
  };
  for (int signal : {SIGINT, SIGTERM}) {
    EXPECT_EXIT(writeUntil(signal), testing::KilledBySignal(signal), "");
    expectUntouched();
  }
}

TEST_F(OutputFileTest, ReportsALimitOnSize) {
  std::string path = write("file", "old");
  auto writeTooMuch = [&] {
    rlimit limit = {100, 100};
    setrlimit(RLIMIT_FSIZE, &limit);
    _exit(save(path, std::string(101, 'x')) ? 0 : errno);
  };
  EXPECT_EXIT(writeTooMuch(), testing::ExitedWithCode(EFBIG), "");
  expectUntouched();
}

TEST_F(OutputFileTest, LeavesTheSignalMaskAsItWas) {
  {
    OutputFile first(getPath("first")), second(getPath("second"));
    ASSERT_TRUE(second.commit() && first.commit());
  }
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, nullptr, &mask);
  EXPECT_FALSE(sigismember(&mask, SIGTERM));
}

} // namespace
} // namespace hloc
