#include "tools/cli/Driver.h"

#include <iostream>

int main(int argc, char **argv) {
  std::vector<std::string> arguments(argv + 1, argv + argc);
  return hloc::cli::runTool(arguments, nullptr, std::cout, std::cerr);
}
