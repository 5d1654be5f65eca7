# Runs the GPU tests on the second of two simulated GPUs, and checks that the
# first was never touched. Takes SIMULATOR, TESTS and STATS.

execute_process(
  COMMAND ${SIMULATOR} --gpus 2 --stats ${STATS} ${TESTS}
          --gtest_filter=-*Fault*:*Sharded*:*Large*
  COMMAND_ERROR_IS_FATAL ANY)
file(READ ${STATS} stats)
if(NOT stats MATCHES "\"devices_used\": *\\[1\\]")
  message(FATAL_ERROR "Expected only gpu:1 to be used: ${stats}")
endif()
