# The Python package. pyproject.toml drives this build to make the wheel.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

Python_add_library(_runtime MODULE Bindings.cpp)
set_target_properties(_runtime PROPERTIES
  SUFFIX .abi3.so
  LIBRARY_OUTPUT_DIRECTORY convc
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
target_link_libraries(_runtime PRIVATE ConvcNpy ConvcRuntime)
target_link_options(_runtime PRIVATE LINKER:--exclude-libs,ALL)

if(NOT SKBUILD)
  # Tests import the package from the build tree.
  file(GLOB modules CONFIGURE_DEPENDS convc/*.py)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/convc)
  foreach(path IN LISTS modules ITEMS ${PROJECT_BINARY_DIR}/bin ${PROJECT_BINARY_DIR}/lib)
    cmake_path(GET path FILENAME name)
    file(CREATE_LINK ${path} ${CMAKE_CURRENT_BINARY_DIR}/convc/${name} SYMBOLIC)
  endforeach()
  return()
endif()

add_custom_target(ConvcWheel)
add_dependencies(ConvcWheel _runtime ${CONVC_PROGRAMS})
install(TARGETS _runtime DESTINATION convc)
install(TARGETS ${CONVC_PROGRAMS} DESTINATION convc/bin)
if(CONVC_BUILD_PROVIDER)
  add_dependencies(ConvcWheel ConvcProvider)
  install(TARGETS ConvcProvider DESTINATION convc/lib)
endif()

set(CONVC_PREBUILT_COMPILER "" CACHE FILEPATH
  "A convc to put in the wheel, where CONVC_BUILD_COMPILER is off")
if(CONVC_PREBUILT_COMPILER AND NOT CONVC_BUILD_COMPILER)
  file(REAL_PATH ${CONVC_PREBUILT_COMPILER} compiler)
  install(PROGRAMS ${compiler} DESTINATION convc/bin RENAME convc)
endif()
