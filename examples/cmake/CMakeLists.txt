cmake_minimum_required(VERSION 3.20)
project(layer_example C)

if(NOT COMMAND hloc_add_model)
  find_package(hloc REQUIRED)
endif()

add_executable(app main.c)
hloc_add_model(app layer.mlir TARGET cpu cuda)
set_target_properties(app PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
