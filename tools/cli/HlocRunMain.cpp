#include "tools/cli/Driver.h"
#include "tools/cli/io/OutOfMemory.h"

#include <iostream>

int main(int argc, char **argv) {
  std::set_new_handler(hloc::cli::exitOutOfMemory);
  std::vector<std::string> arguments(argv + 1, argv + argc);
  return hloc::cli::runTool(arguments, nullptr, std::cout, std::cerr);
}
