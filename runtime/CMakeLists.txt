# The runtime: hloc_runtime (shared) and hloc_runtime_static.

add_library(hloc_runtime_objects OBJECT
  Allocator.cpp Binding.cpp BufferChecker.cpp CApi.cpp CApiDebug.cpp
  CApiState.cpp DescriptorReader.cpp Devices.cpp ElfFile.cpp Entry.cpp
  Error.cpp Forks.cpp Json.cpp
  LoadedProgram.cpp Loading.cpp MappedFile.cpp Model.cpp NpyHeader.cpp
  Policy.cpp Recorder.cpp Runner.cpp Safetensors.cpp Session.cpp Storage.cpp
  Variables.cpp VariablesFile.cpp
  cpu/CpuDevice.cpp cpu/CpuFeatures.cpp cpu/LapackCall.cpp
  cpu/LapackRoutines.cpp cpu/ThreadPool.cpp
  debug/Connection.cpp debug/Destination.cpp debug/DumpFolder.cpp
  debug/ProbeTable.cpp debug/RecordJson.cpp debug/Sink.cpp
  debug/StatisticsCollector.cpp debug/Watcher.cpp)
hloc_optimize_for_size(hloc_runtime_objects)
if(HLOC_HAVE_CUDA)
  target_sources(hloc_runtime_objects PRIVATE
    cuda/Attention.cpp cuda/Convolution.cpp cuda/CudaDevice.cpp
    cuda/CudaExecutable.cpp cuda/Cudnn.cpp cuda/DeviceLibraries.cpp
    cuda/DnnCall.cpp cuda/Fft.cpp cuda/Gemm.cpp cuda/Graphs.cpp
    cuda/Libraries.cpp cuda/LibraryCall.cpp cuda/Potrf.cpp cuda/Solvers.cpp
    cuda/Staging.cpp cuda/Trsm.cpp cuda/Tuner.cpp cuda/TuningFile.cpp)
  set_source_files_properties(cuda/Libraries.cpp PROPERTIES
    COMPILE_DEFINITIONS
    "HLOC_CUDA_ROOT=\"${HLOC_CUDA_ROOT}\";HLOC_CUDNN_INCLUDE=\"${HLOC_CUDNN_INCLUDE}\"")
  # Linked into nothing, but compiled and linted so that it cannot rot.
  add_library(hloc_runtime_no_cuda OBJECT cuda/NoCuda.cpp)
  set_target_properties(hloc_runtime_no_cuda PROPERTIES CXX_STANDARD 23)
  target_link_libraries(hloc_runtime_no_cuda PRIVATE hloc_abi)
else()
  target_sources(hloc_runtime_objects PRIVATE cuda/NoCuda.cpp)
endif()
set_target_properties(hloc_runtime_objects PROPERTIES
  CXX_STANDARD 23 CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(hloc_runtime_objects SYSTEM
                           PRIVATE ${HLOC_LAPACK_INCLUDE})
# For std::bad_alloc alone; see catchHeapFull.
target_compile_options(hloc_runtime_objects PRIVATE -fno-rtti -fexceptions)
target_link_libraries(hloc_runtime_objects PRIVATE hloc_abi hloc_cuda_headers)

add_library(hloc_runtime SHARED $<TARGET_OBJECTS:hloc_runtime_objects>)
add_library(hloc_runtime_static STATIC $<TARGET_OBJECTS:hloc_runtime_objects>)
foreach(library hloc_runtime hloc_runtime_static)
  target_sources(${library} PRIVATE $<TARGET_OBJECTS:hloc_support>)
  target_link_libraries(${library} PUBLIC hloc_abi
                                   PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endforeach()
set_target_properties(hloc_runtime_static PROPERTIES OUTPUT_NAME hloc_runtime)
set_target_properties(hloc_runtime PROPERTIES
  SOVERSION 1 LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(hloc_runtime PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,defs)
