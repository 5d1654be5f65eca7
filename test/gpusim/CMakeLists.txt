add_executable(gpusim-test
  CommandLineTest.cpp DecompositionTest.cpp DriverTest.cpp InstructionTest.cpp
  KernelFaultTest.cpp LibraryTest.cpp Scenario.cpp StreamTest.cpp)
set_target_properties(gpusim-test PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
target_compile_definitions(gpusim-test PRIVATE
                           HLOC_GPUSIM_PATH="$<TARGET_FILE:hloc-gpusim>")
target_link_libraries(gpusim-test PRIVATE
  GTest::gtest_main hloc_gpusim_cuda hloc_gpusim_cublas hloc_gpusim_cublaslt
  hloc_gpusim_cufft hloc_gpusim_cusolver ${CMAKE_DL_LIBS})
add_dependencies(gpusim-test hloc-gpusim)
add_test(NAME gpusim COMMAND gpusim-test)

find_program(HLOC_NVCC nvcc HINTS ${HLOC_CUDA_ROOT}/bin)
if(HLOC_NVCC)
  set(ptx ${CMAKE_CURRENT_BINARY_DIR}/Kernels.ptx)
  add_custom_command(OUTPUT ${ptx}
    COMMAND ${HLOC_NVCC} -ptx -arch=sm_80 -I ${PROJECT_SOURCE_DIR}
            ${CMAKE_CURRENT_SOURCE_DIR}/Kernels.cu -o ${ptx}
    DEPENDS Kernels.cu Kernels.h)
  target_sources(gpusim-test PRIVATE NvccTest.cpp ${ptx})
  set_source_files_properties(NvccTest.cpp PROPERTIES
                              COMPILE_DEFINITIONS HLOC_KERNELS_PATH="${ptx}")
else()
  message(STATUS "No nvcc: the simulator is not tested on CUDA C++ kernels.")
endif()
