include(GoogleTest)

add_executable(hloc_ir_test FatalErrorsTest.cpp IndexExprTest.cpp SizeTest.cpp
               ${PROJECT_SOURCE_DIR}/compiler/io/FatalErrors.cpp)
target_link_libraries(hloc_ir_test PRIVATE hloc_ir GTest::gtest_main)
hloc_use_mlir(hloc_ir_test)
set_target_properties(hloc_ir_test PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
gtest_discover_tests(hloc_ir_test DISCOVERY_MODE PRE_TEST)
