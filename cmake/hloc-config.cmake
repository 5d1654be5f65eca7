# find_package(hloc) defines hloc_add_model, the libraries hloc::runtime and
# hloc::runtime_static, and the tools hloc::hloc, hloc::run and hloc::gpusim.

include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/hloc-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/HlocAddModel.cmake")
