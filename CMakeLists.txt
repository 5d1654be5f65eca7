cmake_minimum_required(VERSION 3.25)
project(hloc VERSION 0.1.0 LANGUAGES C CXX)

option(HLOC_BUILD_COMPILER "Build the compiler, which needs LLVM and MLIR" ON)
option(HLOC_BUILD_RUNTIME "Build the runtime" ON)
option(HLOC_BUILD_TOOLS "Build hloc and hloc-run, which need abseil and zlib" ON)
option(HLOC_BUILD_GPUSIM "Build hloc-gpusim, which needs the CUDA headers" ON)
option(HLOC_WITH_CUDA "Run on GPUs, if the CUDA headers are found" ON)
option(HLOC_BUILD_TESTS "Build the tests" ON)
option(HLOC_PORTABLE "Link all but glibc statically, as the packages do" OFF)
set(HLOC_SANITIZE "" CACHE STRING "As -fsanitize takes them: address,undefined")

include(cmake/Defaults.cmake)
include(third_party/Dependencies.cmake)
if(HLOC_PORTABLE)
  include(cmake/Portable.cmake)
endif()
include(cmake/HlocAddModel.cmake)

if(HLOC_BUILD_TESTS)
  enable_testing()
endif()

# The contract between compiled artifacts and the runtime.
add_library(hloc_abi INTERFACE)
target_include_directories(hloc_abi INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime/include>)

add_subdirectory(support)

if(HLOC_BUILD_COMPILER)
  add_subdirectory(ir)
  add_subdirectory(passes)
  add_subdirectory(compiler)
  add_subdirectory(tools/opt)
endif()

if(HLOC_BUILD_RUNTIME)
  add_subdirectory(runtime)
  add_subdirectory(test/aarch64)
  if(HLOC_BUILD_TOOLS)
    add_subdirectory(tools/cli)
  endif()
endif()

if(HLOC_BUILD_GPUSIM AND HLOC_HAVE_CUDA)
  add_subdirectory(tools/gpusim)
  if(HLOC_BUILD_TESTS)
    add_subdirectory(test/gpusim)
  endif()
endif()

include(cmake/Install.cmake)

if(TARGET hloc-run AND HLOC_BUILD_TESTS)
  add_subdirectory(test/runtime)
endif()

if(TARGET hloc)
  add_subdirectory(examples/cmake)
  add_subdirectory(examples/gaussian_process)
  add_subdirectory(examples/models)
  add_subdirectory(bench)
  if(HLOC_BUILD_TESTS)
    add_subdirectory(test/fuzz)
    add_subdirectory(test/ir)
    add_subdirectory(test/lit)
  endif()
endif()
