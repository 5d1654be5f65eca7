set(targets cpu)
if(HLOC_HAVE_CUDA)
  list(APPEND targets cuda)
endif()

add_executable(gp_demo Main.cpp)
hloc_add_model(gp_demo gp.mlir TARGET ${targets})
set_target_properties(gp_demo PROPERTIES CXX_STANDARD 17
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
