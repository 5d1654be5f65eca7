add_executable(gpusim-test
  CommandLineTest.cpp DecompositionTest.cpp DriverTest.cpp InstructionTest.cpp
  GlobalRaceTest.cpp KernelFaultTest.cpp LibraryTest.cpp MatrixInstructionTest.cpp
  NcclTest.cpp Scenario.cpp StreamTest.cpp)
set_target_properties(gpusim-test PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
target_compile_definitions(gpusim-test PRIVATE
                           HLOC_GPUSIM_PATH="$<TARGET_FILE:hloc-gpusim>")
target_link_libraries(gpusim-test PRIVATE
  GTest::gtest_main hloc_gpusim_cuda hloc_gpusim_cublas hloc_gpusim_cublaslt
  hloc_gpusim_cufft hloc_gpusim_cusolver hloc_gpusim_nccl ${CMAKE_DL_LIBS})
add_dependencies(gpusim-test hloc-gpusim)
add_test(NAME gpusim COMMAND gpusim-test)

find_program(HLOC_NVCC nvcc HINTS ${HLOC_CUDA_ROOT}/bin)

# TEST runs the kernels of KERNELS.cu.
function(hloc_add_nvcc_test test kernels)
  set(ptx ${CMAKE_CURRENT_BINARY_DIR}/${kernels}.ptx)
  add_custom_command(OUTPUT ${ptx}
    COMMAND ${HLOC_NVCC} -ptx -arch=sm_80 -I ${PROJECT_SOURCE_DIR}
            ${CMAKE_CURRENT_SOURCE_DIR}/${kernels}.cu -o ${ptx}
    DEPENDS ${kernels}.cu ${ARGN})
  target_sources(gpusim-test PRIVATE ${test} ${ptx})
  set_source_files_properties(${test} PROPERTIES
                              COMPILE_DEFINITIONS HLOC_KERNELS_PATH="${ptx}")
endfunction()

if(HLOC_NVCC)
  hloc_add_nvcc_test(NvccTest.cpp Kernels Kernels.h)
  hloc_add_nvcc_test(TensorCoreTest.cpp TensorCores)
else()
  message(STATUS "No nvcc: the simulator is not tested on CUDA C++ kernels.")
endif()
