add_executable(hloc-run-raw RunRaw.cpp)
target_link_libraries(hloc-run-raw PRIVATE hloc_runtime_static)
