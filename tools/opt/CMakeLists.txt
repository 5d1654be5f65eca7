add_executable(hloc-opt Main.cpp)
target_link_libraries(hloc-opt PRIVATE hloc_import)
if(NOT HLOC_STATIC_LLVM)
  # libMLIR leaves out the driver of its opt tools.
  target_link_libraries(hloc-opt PRIVATE
                        ${HLOC_LLVM_ROOT}/lib/libMLIROptLib.a)
endif()
hloc_use_mlir(hloc-opt)
# As in the libraries, or their precompiled header would not fit.
set_target_properties(hloc-opt PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_compile_options(hloc-opt PRIVATE -fPIC)
