# hloc-gpusim and the libraries that it puts in place of NVIDIA's.

add_executable(hloc-gpusim launcher/Main.cpp launcher/Options.cpp
                           launcher/Simulation.cpp launcher/Stats.cpp)
target_link_libraries(hloc-gpusim PRIVATE hloc_support)
# The last place to look for ptxas.
target_compile_definitions(hloc-gpusim PRIVATE
                           HLOC_BUILD_CUDA_ROOT="${HLOC_CUDA_ROOT}")

# hloc-gpusim finds this folder relative to itself.
set(stand_in_folder ${PROJECT_BINARY_DIR}/lib/gpusim)

function(hloc_add_gpusim_library target name)
  add_library(${target} SHARED ${ARGN})
  set_target_properties(${target} PROPERTIES
    PREFIX "" SUFFIX "" OUTPUT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY ${stand_in_folder}
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN"
    VISIBILITY_INLINES_HIDDEN ON)
  # Each PTX instruction rounds on its own.
  target_compile_options(${target} PRIVATE -ffp-contract=off -fno-math-errno)
  # Queued work points into these libraries, so dlclose must leave them.
  target_link_options(${target} PRIVATE
                      -Wl,-z,nodelete -Wl,-z,defs -Wl,-Bsymbolic-functions)
  target_link_libraries(${target} PUBLIC hloc_cuda_headers)
  add_dependencies(hloc-gpusim ${target})
endfunction()

# The one machine that all stand-ins share.
hloc_add_gpusim_library(hloc_gpusim_core libhloc_gpusim_core.so
  core/Machine.cpp core/Memory.cpp core/Ordering.cpp core/Stream.cpp
  libraries/Library.cpp)

function(hloc_add_stand_in target soname)
  hloc_add_gpusim_library(${target} ${soname} ${ARGN})
  target_link_libraries(${target} PRIVATE hloc_gpusim_core ${CMAKE_DL_LIBS})
endfunction()

# Also links the objects of TARGET as FILE, exporting only what a release for
# CUDA 12.0 does. `hloc-gpusim --cuda 12` gives it the soname.
function(hloc_add_older_stand_in target file exports)
  hloc_add_stand_in(${target}_12 ${file} $<TARGET_OBJECTS:${target}>)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/${exports})
  set_target_properties(${target}_12 PROPERTIES LINKER_LANGUAGE CXX
                                                LINK_DEPENDS ${exports})
  target_link_options(${target}_12 PRIVATE LINKER:--version-script=${exports})
endfunction()

file(GLOB driver_sources CONFIGURE_DEPENDS driver/*.cpp ptx/*.cpp)
hloc_add_stand_in(hloc_gpusim_cuda libcuda.so.1 ${driver_sources})
hloc_add_stand_in(hloc_gpusim_cublaslt libcublasLt.so.13
  libraries/CublasLtDescriptors.cpp libraries/CublasLtMatmul.cpp
  libraries/Matrix.cpp)
hloc_add_stand_in(hloc_gpusim_cublas libcublas.so.13
  libraries/Cublas.cpp libraries/Matrix.cpp)
hloc_add_stand_in(hloc_gpusim_cusolver libcusolver.so.12
  libraries/Cusolver.cpp libraries/CusolverDecompositions.cpp
  libraries/Matrix.cpp)
hloc_add_older_stand_in(hloc_gpusim_cuda libcuda-for-12.so driver/Cuda12.map)
hloc_add_older_stand_in(hloc_gpusim_cusolver libcusolver-for-12.so
                        libraries/Cusolver12.map)
hloc_add_stand_in(hloc_gpusim_cufft libcufft.so.12
  libraries/Cufft.cpp libraries/Matrix.cpp)
file(GLOB nccl_sources CONFIGURE_DEPENDS nccl/*.cpp)
hloc_add_stand_in(hloc_gpusim_nccl libnccl.so.2 ${nccl_sources})
# ncclCommInitAll opens contexts.
target_link_libraries(hloc_gpusim_nccl PRIVATE hloc_gpusim_cuda)
hloc_add_stand_in(hloc_gpusim_cudnn libcudnn.so.9
  libraries/Cudnn.cpp libraries/CudnnExecute.cpp libraries/CudnnProfile.cpp
  libraries/Matrix.cpp)
# The last place to look for the real library.
set_source_files_properties(libraries/Cudnn.cpp PROPERTIES
  COMPILE_DEFINITIONS HLOC_CUDNN_INCLUDE="${HLOC_CUDNN_INCLUDE}")
