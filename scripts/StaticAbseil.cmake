# Included by `./dev dist`. Debian ships abseil's archives, but its CMake
# package names only the shared libraries.

function(hloc_use_static_abseil)
  get_directory_property(targets IMPORTED_TARGETS)
  list(FILTER targets INCLUDE REGEX "^absl::")
  foreach(target ${targets})
    get_target_property(shared ${target} IMPORTED_LOCATION_NONE)
    string(REGEX REPLACE "\\.so[.0-9]*$" ".a" archive "${shared}")
    if(EXISTS "${archive}")
      set_target_properties(${target} PROPERTIES
                            IMPORTED_LOCATION_NONE ${archive})
    endif()
  endforeach()
endfunction()

cmake_language(DEFER CALL hloc_use_static_abseil)
