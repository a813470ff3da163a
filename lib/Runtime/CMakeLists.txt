# Nothing here uses LLVM or MLIR. It all uses exceptions, and lets none out.

# OpenCL and EGL are loaded at run time, and not linked.
find_package(Threads REQUIRED)
set(system_libraries Threads::Threads ${CMAKE_DL_LIBS})

set(system System/$<IF:$<PLATFORM_ID:Windows>,Windows,Posix>)

add_library(ConvcRuntimeObjects OBJECT
  Api.cpp
  BinaryCache.cpp
  CacheFolder.cpp
  Checksum.cpp
  Devices.cpp
  Flushes.cpp
  MobileGpu.cpp
  OpenCL/Api.cpp
  OpenCL/CommandBuffer.cpp
  OpenCL/Device.cpp
  OpenCL/Executor.cpp
  OpenCL/Launch.cpp
  OpenCL/Library.cpp
  OpenCL/Memory.cpp
  OpenCL/OpenCL.cpp
  OpenCL/Programs.cpp
  OpenCL/Requirements.cpp
  OpenCL/SelfTests.cpp
  OpenCL/Uploads.cpp
  Plan.cpp
  PlanChecks.cpp
  Ports.cpp
  Session.cpp
  Sizing.cpp
  Source.cpp
  ${system}/System.cpp
  Text.cpp
  Version.cpp)
if(CONVC_ENABLE_GLES)
  target_sources(ConvcRuntimeObjects PRIVATE
    GLES/Api.cpp
    GLES/Context.cpp
    GLES/Device.cpp
    GLES/Executor.cpp
    GLES/Layout.cpp
    GLES/Library.cpp
    GLES/Programs.cpp
    GLES/Requirements.cpp)
else()
  target_sources(ConvcRuntimeObjects PRIVATE GLES/Disabled.cpp)
endif()
set_target_properties(ConvcRuntimeObjects PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(ConvcRuntimeObjects PRIVATE .)
set_source_files_properties(Version.cpp PROPERTIES
  COMPILE_DEFINITIONS CONVC_VERSION="${PROJECT_VERSION}")
# objcopy, below, cannot make GCC's unique symbols local.
target_compile_options(ConvcRuntimeObjects PRIVATE
  $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
# The driver does the work, so size matters more than speed, but for the hash.
target_compile_options(ConvcRuntimeObjects PRIVATE $<$<NOT:$<CONFIG:Debug>>:-Os>)
set_source_files_properties(Checksum.cpp PROPERTIES COMPILE_OPTIONS -O2)
target_link_libraries(ConvcRuntimeObjects PRIVATE ConvcPlanSchema)
set(objects $<TARGET_OBJECTS:ConvcRuntimeObjects>)

# For convc's own tools, which also use Introspection.h.
add_library(ConvcRuntime STATIC ${objects})
target_link_libraries(ConvcRuntime
  PUBLIC ConvcPlanSchema PRIVATE ${system_libraries})

# For applications: libconvc.so and libconvc.a, which export only the C API.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
add_library(ConvcShared SHARED ${objects})
set_target_properties(ConvcShared PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${exports})
if(NOT APPLE)
  target_link_options(ConvcShared PRIVATE LINKER:--version-script=${exports})
endif()

if(CMAKE_EXECUTABLE_FORMAT STREQUAL ELF)
  # An archive has no list of exports, so it holds one object whose other symbols
  # are local. Section groups go too, or a linker could discard what those name.
  add_custom_command(OUTPUT convc.o
    COMMAND ${CMAKE_LINKER} -r -o convc.o ${objects}
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=convc_*
      --remove-section=.group --remove-section=.llvm_addrsig convc.o
    DEPENDS ConvcRuntimeObjects ${objects}
    COMMAND_EXPAND_LISTS VERBATIM)
  add_library(ConvcStatic STATIC ${CMAKE_CURRENT_BINARY_DIR}/convc.o)
else()
  add_library(ConvcStatic STATIC ${objects})
endif()

foreach(library ConvcShared ConvcStatic)
  set_target_properties(${library} PROPERTIES
    OUTPUT_NAME convc LINKER_LANGUAGE CXX
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE ${system_libraries})
endforeach()

# For convc's own tools and the Python package: arrays, and .npy files.
add_library(ConvcNpy STATIC Npy/Array.cpp Npy/Header.cpp Npy/Inputs.cpp
  Npy/Npy.cpp Npy/Overflow.cpp)
set_target_properties(ConvcNpy PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(ConvcNpy PRIVATE .)
target_link_libraries(ConvcNpy PRIVATE ConvcRuntime)

# For convc's own tools. It handles signals, which is not for a library to do.
add_library(ConvcTemporaryFile STATIC TemporaryFile.cpp ${system}/Process.cpp)
target_link_libraries(ConvcTemporaryFile PRIVATE ConvcRuntime)
