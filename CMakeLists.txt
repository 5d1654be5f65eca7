cmake_minimum_required(VERSION 3.25)
project(hloc VERSION 0.1.0 LANGUAGES C CXX)

option(HLOC_BUILD_COMPILER "Build the compiler, which needs LLVM and MLIR" ON)
option(HLOC_BUILD_RUNTIME "Build the runtime and the tools that use it" ON)
option(HLOC_BUILD_GPUSIM "Build hloc-gpusim, which needs the CUDA headers" ON)
option(HLOC_BUILD_TESTS "Build the tests" ON)
option(HLOC_STATIC_LLVM "Link LLVM statically, as the bundle does" OFF)

include(cmake/Defaults.cmake)
include(third_party/Dependencies.cmake)

if(HLOC_BUILD_TESTS)
  enable_testing()
endif()

# The contract between compiled artifacts and the runtime.
add_library(hloc_abi INTERFACE)
target_include_directories(hloc_abi INTERFACE runtime/include)

if(HLOC_BUILD_COMPILER)
  add_subdirectory(ir)
  add_subdirectory(passes)
  add_subdirectory(compiler)
  add_subdirectory(tools/opt)
endif()

if(HLOC_BUILD_RUNTIME)
  add_subdirectory(runtime)
  add_subdirectory(tools/cli)
  if(HLOC_BUILD_TESTS)
    add_subdirectory(test/runtime)
  endif()
endif()

if(HLOC_BUILD_COMPILER AND HLOC_BUILD_RUNTIME)
  add_subdirectory(examples/gaussian_process)
  if(HLOC_BUILD_TESTS)
    add_subdirectory(test/ir)
    add_subdirectory(test/lit)
  endif()
endif()

if(HLOC_BUILD_GPUSIM AND HLOC_HAVE_CUDA)
  add_subdirectory(tools/gpusim)
  if(HLOC_BUILD_TESTS)
    add_subdirectory(test/gpusim)
  endif()
endif()
