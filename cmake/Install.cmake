# What `cmake --install` and every package hold. Nothing names the prefix, so
# an installation can be moved.

include(CMakePackageConfigHelpers)

# Installs TARGET, if this build has it, as hloc::NAME.
function(hloc_export target name)
  if(NOT TARGET ${target})
    return()
  endif()
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "EXECUTABLE")
    add_executable(hloc::${name} ALIAS ${target})
    # Else CMake pads the path with an empty entry, which is the current folder.
    set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
                          BUILD_WITH_INSTALL_RPATH ON)
  else()
    add_library(hloc::${name} ALIAS ${target})
  endif()
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS ${target} EXPORT hloc RUNTIME DESTINATION bin
          LIBRARY DESTINATION lib ARCHIVE DESTINATION lib
          INCLUDES DESTINATION include)
endfunction()

hloc_export(hloc_abi headers)
hloc_export(hloc_runtime runtime)
hloc_export(hloc_runtime_static runtime_static)
if(TARGET hloc_sharding)
  install(TARGETS hloc_sharding LIBRARY DESTINATION lib NAMELINK_SKIP)
endif()
hloc_export(hloc hloc)
hloc_export(hloc-run run)
hloc_export(hloc-gpusim gpusim)
if(TARGET hloc_runtime_static)
  # A project in C does not link these by itself.
  target_link_libraries(hloc_runtime_static INTERFACE
                        $<INSTALL_INTERFACE:stdc++> $<INSTALL_INTERFACE:m>)
endif()
if(TARGET hloc-gpusim)
  get_directory_property(stand_ins DIRECTORY tools/gpusim BUILDSYSTEM_TARGETS)
  foreach(target ${stand_ins})
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "SHARED_LIBRARY")
      install(TARGETS ${target} LIBRARY DESTINATION lib/gpusim)
    endif()
  endforeach()
endif()

install(EXPORT hloc NAMESPACE hloc:: FILE hloc-targets.cmake
        DESTINATION lib/cmake/hloc)
write_basic_package_version_file(hloc-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES cmake/hloc-config.cmake cmake/HlocAddModel.cmake
              ${PROJECT_BINARY_DIR}/hloc-config-version.cmake
        DESTINATION lib/cmake/hloc)
configure_file(cmake/hloc.pc.in hloc.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/hloc.pc DESTINATION lib/pkgconfig)

install(DIRECTORY runtime/include/hloc DESTINATION include)
install(DIRECTORY runtime/bindings/go DESTINATION share/hloc)
install(DIRECTORY examples/cmake examples/controller examples/go
                  examples/handlers examples/sharded examples/training
        DESTINATION share/hloc/examples
        PATTERN go.mod EXCLUDE)
file(READ examples/go/go.mod module)
string(REPLACE "../../runtime/bindings/go" "../../go" module "${module}")
file(CONFIGURE OUTPUT examples/go/go.mod CONTENT "${module}")
install(FILES ${PROJECT_BINARY_DIR}/examples/go/go.mod
        DESTINATION share/hloc/examples/go)
install(DIRECTORY docs DESTINATION share/doc/hloc)
install(FILES README.md DESTINATION share/doc/hloc)
