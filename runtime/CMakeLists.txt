# The runtime: hloc_runtime (shared) and hloc_runtime_static. The shared one loads
# hloc_sharding when a model needs it.

# Each folder includes only those before it.
set(folders base formats model device cpu cuda handlers execution debug api)
list(TRANSFORM folders APPEND /*.cpp)
file(GLOB sources CONFIGURE_DEPENDS ${folders})
list(FILTER sources EXCLUDE REGEX "/LoadSharding.cpp$")
if(HLOC_HAVE_CUDA)
  list(FILTER sources EXCLUDE REGEX "/NoCuda.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "/runtime/cuda/[^/]*$")
endif()
add_library(hloc_runtime_objects OBJECT ${sources})
hloc_optimize_for_size(hloc_runtime_objects)
# This code runs once, or beside files and vendor libraries that take far longer,
# so it is made as small as it can be.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND NOT CMAKE_BUILD_TYPE STREQUAL "Debug"
   AND NOT HLOC_SANITIZE)
  set(smallest
      api/CApiCheckpoints cuda/Attention cuda/Comparer cuda/Convolution
      cuda/Cudnn cuda/DeviceLibraries cuda/DnnCall cuda/Fft cuda/Libraries
      cuda/Solvers cuda/Tuner cuda/TuningFile execution/VariablesFile
      formats/Checkpoint formats/Json formats/Names formats/Safetensors)
  list(TRANSFORM smallest APPEND .cpp)
  set_source_files_properties(${smallest} PROPERTIES COMPILE_OPTIONS -Oz)
endif()
if(HLOC_HAVE_CUDA)
  set_source_files_properties(cuda/Libraries.cpp PROPERTIES
    COMPILE_DEFINITIONS
    "HLOC_CUDA_ROOT=\"${HLOC_CUDA_ROOT}\";HLOC_CUDNN_INCLUDE=\"${HLOC_CUDNN_INCLUDE}\"")
  # Linked into nothing, but compiled and linted so that it cannot rot.
  add_library(hloc_runtime_no_cuda OBJECT cuda/NoCuda.cpp sharding/NoNccl.cpp)
  set_target_properties(hloc_runtime_no_cuda PROPERTIES CXX_STANDARD 23)
  target_link_libraries(hloc_runtime_no_cuda PRIVATE hloc_abi)
else()
  target_sources(hloc_runtime_objects PRIVATE cuda/NoCuda.cpp)
endif()
set_target_properties(hloc_runtime_objects PROPERTIES
  CXX_STANDARD 23 CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(hloc_runtime_objects SYSTEM
                           PRIVATE ${HLOC_LAPACK_INCLUDE} ${HLOC_XLA_INCLUDE})
# For std::bad_alloc alone; see catchHeapFull.
target_compile_options(hloc_runtime_objects PRIVATE -fno-rtti -fexceptions)
# Its many small functions allocate nothing, so they need no unwind tables.
set_source_files_properties(cpu/LapackRoutines.cpp PROPERTIES
  COMPILE_OPTIONS -fno-exceptions)
target_link_libraries(hloc_runtime_objects PRIVATE hloc_abi hloc_cuda_headers)

file(GLOB sources CONFIGURE_DEPENDS sharding/*.cpp)
list(FILTER sources EXCLUDE REGEX "/Linked.cpp$")
if(HLOC_HAVE_CUDA)
  list(FILTER sources EXCLUDE REGEX "/NoNccl.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "/Nccl.cpp$")
endif()
add_library(hloc_sharding_objects OBJECT ${sources})
target_link_libraries(hloc_sharding_objects PRIVATE hloc_abi hloc_cuda_headers)
# These sum every number that devices exchange, which takes vectors.
set_source_files_properties(sharding/HostCollectives.cpp PROPERTIES
                            COMPILE_OPTIONS -O3)

add_library(hloc_runtime SHARED $<TARGET_OBJECTS:hloc_runtime_objects>
            api/LoadSharding.cpp)
add_library(hloc_runtime_static STATIC $<TARGET_OBJECTS:hloc_runtime_objects>
            $<TARGET_OBJECTS:hloc_sharding_objects> sharding/Linked.cpp)
# It has its own copies of the parts of the runtime that keep no state.
set(stateless base/Error cpu/Processors cuda/Libraries device/Policy device/Stopper
    execution/DeviceMap execution/VariableMatching formats/[A-Za-z]*
    model/BufferChecker model/Shapes model/SizeTable)
list(JOIN stateless | stateless)
add_library(hloc_sharding SHARED $<TARGET_OBJECTS:hloc_sharding_objects>
  "$<FILTER:$<TARGET_OBJECTS:hloc_runtime_objects>,INCLUDE,/(${stateless})[.]cpp>")
target_link_libraries(hloc_sharding PRIVATE hloc_runtime)
set_target_properties(hloc_sharding PROPERTIES SOVERSION 1 INSTALL_RPATH $ORIGIN
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/sharding/exports.map)
target_link_options(hloc_sharding PRIVATE LINKER:-z,defs,-z,nodelete,--gc-sections
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/sharding/exports.map)
foreach(library hloc_sharding_objects hloc_runtime hloc_runtime_static)
  set_target_properties(${library} PROPERTIES
    CXX_STANDARD 23 CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(${library} PRIVATE -fno-rtti -fexceptions)
endforeach()
foreach(library hloc_runtime hloc_runtime_static hloc_sharding)
  target_sources(${library} PRIVATE $<TARGET_OBJECTS:hloc_support>)
  target_link_libraries(${library} PUBLIC hloc_abi
                                   PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endforeach()
set_target_properties(hloc_runtime_static PROPERTIES OUTPUT_NAME hloc_runtime)
set_target_properties(hloc_runtime PROPERTIES
  SOVERSION 1 LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(hloc_runtime PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,defs
  "$<$<CXX_COMPILER_ID:Clang>:LINKER:--icf=all,-O2,-z,pack-relative-relocs>")
# Optimizing it as a whole saves 7%. The archive keeps ordinary code.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND NOT HLOC_SANITIZE)
  target_compile_options(hloc_runtime_objects PRIVATE -flto -ffat-lto-objects)
  # Each file has had its inlining. At the link only the smallest bodies save bytes.
  target_link_options(hloc_runtime PRIVATE -flto -ffat-lto-objects
                      LINKER:-mllvm=-inline-threshold=10,-mllvm=-inlinehint-threshold=10
                      LINKER:-mllvm=-enable-merge-functions)
endif()
