add_executable(hloc-opt Main.cpp)
target_link_libraries(hloc-opt PRIVATE hloc_import)
if(NOT HLOC_PORTABLE)
  # libMLIR leaves out the driver of its opt tools.
  target_link_libraries(hloc-opt PRIVATE
                        ${HLOC_LLVM_ROOT}/lib/libMLIROptLib.a)
endif()
hloc_use_mlir(hloc-opt)
