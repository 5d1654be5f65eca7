# Needs `pip install jax`, to build and not to run, and Open MPI or MPICH.
#
#   cmake -B build -DDEVICES=4 && cmake --build build
#   mpirun -n 4 build/train model.safetensors

cmake_minimum_required(VERSION 3.20)
project(sharded CXX)
find_package(hloc REQUIRED)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED)
find_package(Python REQUIRED)
set(HLOC_TARGETS cpu CACHE STRING "What the model is compiled for")
set(DEVICES 4 CACHE STRING "How many it is sharded among: 2, 4 or 8")

set(out ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(
  OUTPUT ${out}/init.jax ${out}/train.jax
  COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/export_sharded.py
          ${out} ${DEVICES}
  DEPENDS export_sharded.py)

add_executable(train Main.cpp)
target_compile_features(train PRIVATE cxx_std_17)
target_link_libraries(train PRIVATE MPI::MPI_CXX)
hloc_add_model(train init=${out}/init.jax train=${out}/train.jax
  NAME surface STATE "state*=result['state']*" TARGET ${HLOC_TARGETS})
