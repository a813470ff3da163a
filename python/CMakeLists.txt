# The contents of the wheel. pyproject.toml drives this build.

set(CONVC_PREBUILT_COMPILER "" CACHE FILEPATH
  "A convc to put in the wheel, where CONVC_BUILD_COMPILER is off")

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_runtime NB_SUPPRESS_WARNINGS Bindings.cpp)
target_link_libraries(_runtime PRIVATE ConvcNpy ConvcRuntime)
target_link_options(_runtime PRIVATE LINKER:--exclude-libs,ALL)
target_compile_definitions(_runtime PRIVATE CONVC_VERSION="${PROJECT_VERSION}")
add_custom_target(ConvcWheel)
add_dependencies(ConvcWheel _runtime ${CONVC_PROGRAMS})

install(TARGETS _runtime DESTINATION convc)
install(TARGETS ${CONVC_PROGRAMS} DESTINATION convc/bin)
if(CONVC_PREBUILT_COMPILER AND NOT CONVC_BUILD_COMPILER)
  file(REAL_PATH ${CONVC_PREBUILT_COMPILER} compiler)
  install(PROGRAMS ${compiler} DESTINATION convc/bin RENAME convc)
endif()
