#include "tools/cli/Compile.h"
#include "tools/cli/Driver.h"

#include <iostream>

int main(int argc, char **argv) {
  using namespace hloc::cli;
  std::vector<std::string> arguments(argv + 1, argv + argc);
  CompilerHooks compiler = {compile, compileJob};
  return runTool(arguments, &compiler, std::cout, std::cerr);
}
