// Files for tests: those built beside them, and ones of their own.

#ifndef HLOC_TEST_RUNTIME_TESTFILES_H
#define HLOC_TEST_RUNTIME_TESTFILES_H

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <gtest/gtest.h>
#include <sstream>

namespace hloc {

inline std::string getBuiltFile(const char *name) {
  return std::filesystem::canonical("/proc/self/exe").parent_path() / name;
}

inline std::string readWhole(const std::string &path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

/// Gives each test an empty folder.
template <typename Fixture>
class WithFolder : public Fixture {
protected:
  void SetUp() override {
    ASSERT_TRUE(mkdtemp(folder.data()));
    Fixture::SetUp();
  }
  void TearDown() override { std::filesystem::remove_all(folder); }

  std::string getPath(const char *name) const { return folder + "/" + name; }

  /// Makes a new file, as a compiler or an installer would.
  std::string write(const char *name, std::string_view content) const {
    std::filesystem::remove(getPath(name));
    std::ofstream(getPath(name), std::ios::binary) << content;
    return getPath(name);
  }

  std::string folder = testing::TempDir() + "hloc test-XXXXXX";
};

using FolderTest = WithFolder<testing::Test>;

} // namespace hloc

#endif // HLOC_TEST_RUNTIME_TESTFILES_H
