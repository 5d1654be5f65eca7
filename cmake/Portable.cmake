# Links everything but glibc statically. This changes no compile command, so
# turning HLOC_PORTABLE on or off in a build folder only links again.

# The shared runtime lives in other people's programs and must stay small, so its
# two libraries alone use the system's libstdc++.
set(is_static
    $<NOT:$<IN_LIST:$<TARGET_PROPERTY:NAME>,hloc_runtime$<SEMICOLON>hloc_sharding>>)
add_link_options($<$<AND:${is_static},$<LINK_LANGUAGE:CXX>>:-static-libstdc++>
                 $<${is_static}:-static-libgcc>)

# Debian ships these libraries' archives, but their CMake packages name only the
# shared ones.
get_directory_property(dependencies IMPORTED_TARGETS)
list(FILTER dependencies INCLUDE REGEX "^(absl::|protobuf::lib|Snappy::|ZLIB::)")
foreach(dependency ${dependencies})
  foreach(property IMPORTED_LOCATION IMPORTED_LOCATION_NONE
                   IMPORTED_LOCATION_RELEASE IMPORTED_LOCATION_RELWITHDEBINFO)
    get_target_property(shared ${dependency} ${property})
    string(REGEX REPLACE "\\.so[.0-9]*$" ".a" archive "${shared}")
    if(EXISTS "${archive}")
      set_target_properties(${dependency} PROPERTIES ${property} ${archive})
    endif()
  endforeach()
endforeach()
