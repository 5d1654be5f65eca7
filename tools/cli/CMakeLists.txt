# hloc and hloc-run. Only Compile.cpp knows of the compiler.

add_library(hloc_arrays STATIC
  Array.cpp Elements.cpp Files.cpp Inputs.cpp Npy.cpp Numbers.cpp
  Safetensors.cpp Zip.cpp)
target_link_libraries(hloc_arrays
  PUBLIC hloc_runtime_static absl::status absl::statusor absl::str_format
         absl::strings
  PRIVATE ZLIB::ZLIB)

add_library(hloc_cli STATIC
  Driver.cpp Inspect.cpp Options.cpp Outputs.cpp Overwrites.cpp Run.cpp
  Tables.cpp debug/Diff.cpp debug/Dump.cpp debug/Listener.cpp
  debug/Profile.cpp debug/Record.cpp debug/Watches.cpp)
target_link_libraries(hloc_cli PUBLIC hloc_arrays)

add_executable(hloc-run HlocRunMain.cpp)
target_link_libraries(hloc-run PRIVATE hloc_cli)

if(HLOC_BUILD_COMPILER)
  add_executable(hloc Compile.cpp HlocMain.cpp Progress.cpp)
  target_link_libraries(hloc PRIVATE hloc_cli hloc_compiler)
endif()
