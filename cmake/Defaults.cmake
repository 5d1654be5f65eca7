# Language level, warnings and output folders that every target shares.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# With no build type: optimized, with assertions.
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O2)
endif()

add_compile_options(-Wall -Wextra -Wno-unused-parameter
                    -Wno-missing-field-initializers
                    -ffunction-sections -fdata-sections
                    $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions>)
# libstdc++ 12's own std::stable_sort calls a function that it deprecates.
add_compile_options(-Wno-deprecated-declarations)
add_link_options(-Wl,--gc-sections)
add_compile_definitions(HLOC_VERSION_STRING="${PROJECT_VERSION}")

# Project headers are included by their path from the root.
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_link_options(-fuse-ld=lld)
endif()

if(HLOC_SANITIZE)
  # Optimizing takes longer than the tests do.
  add_compile_options(-fsanitize=${HLOC_SANITIZE} -fno-sanitize-recover=all
                      -O0 -g1)
  add_link_options(-fsanitize=${HLOC_SANITIZE})
endif()

# For code that every application carries, and of which little is in a run.
function(hloc_optimize_for_size target)
  if(NOT CMAKE_BUILD_TYPE STREQUAL "Debug" AND NOT HLOC_SANITIZE)
    target_compile_options(${target} PRIVATE -Os -fno-asynchronous-unwind-tables)
  endif()
endfunction()

find_program(HLOC_CCACHE ccache)
if(HLOC_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # ccache refuses precompiled headers without these settings.
  set(CMAKE_CXX_COMPILER_LAUNCHER
      ${CMAKE_COMMAND} -E env CCACHE_SLOPPINESS=pch_defines,time_macros
      ${HLOC_CCACHE})
endif()
