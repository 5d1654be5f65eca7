add_executable(generate Generate.cpp)
target_link_libraries(generate PRIVATE hloc_runtime_static)
set_target_properties(generate PROPERTIES CXX_STANDARD 17
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
