# hloc and hloc-run. Only hloc's own sources know of the compiler.

file(GLOB sources CONFIGURE_DEPENDS arrays/*.cpp)
add_library(hloc_arrays STATIC ${sources} io/Files.cpp io/Tables.cpp)
target_link_libraries(hloc_arrays
  PUBLIC hloc_runtime_static absl::status absl::statusor absl::str_format
         absl::strings
  PRIVATE hloc_zip)

file(GLOB sources CONFIGURE_DEPENDS debug/*.cpp options/*.cpp)
add_library(hloc_cli STATIC ${sources} Driver.cpp commands/Inspect.cpp
            commands/Checkpoints.cpp commands/Overwrites.cpp commands/Ranks.cpp
            commands/Run.cpp)
target_link_libraries(hloc_cli PUBLIC hloc_arrays)
# For plugins that register their handlers as they load.
target_link_options(hloc_cli INTERFACE
                    LINKER:--export-dynamic-symbol=XLA_FFI_GetApi)

add_executable(hloc-run HlocRunMain.cpp)
target_link_libraries(hloc-run PRIVATE hloc_cli)

if(HLOC_BUILD_COMPILER)
  add_executable(hloc HlocMain.cpp commands/Check.cpp commands/Compilation.cpp
                 commands/Compile.cpp io/Progress.cpp)
  target_link_libraries(hloc PRIVATE hloc_cli hloc_compiler)
  # By which the cache of artifacts tells one build from another.
  target_link_options(hloc PRIVATE -Wl,--build-id=sha1)
endif()
