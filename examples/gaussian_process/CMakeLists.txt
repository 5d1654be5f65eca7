set(targets --target cpu)
if(HLOC_HAVE_CUDA)
  list(APPEND targets --target cuda)
endif()
add_custom_command(
  OUTPUT gp.o gp.h
  COMMAND hloc compile ${CMAKE_CURRENT_SOURCE_DIR}/gp.mlir -o gp.o ${targets}
  DEPENDS hloc gp.mlir)

add_executable(gp_demo Main.cpp gp.o gp.h)
target_include_directories(gp_demo SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(gp_demo PRIVATE hloc_runtime_static)
set_target_properties(gp_demo PROPERTIES CXX_STANDARD 17
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
