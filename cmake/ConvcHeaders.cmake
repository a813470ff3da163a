# Finds the headers, of APIs and of header-only libraries, that the runtime and
# convc-run use.
#
# They suit any target, but lie among the host's system headers, which a cross
# compiler must not see. So each is linked into the build tree's include/.

# convc_borrow_headers(<file or folder> <Debian package that has it>)
function(convc_borrow_headers name package)
  string(MAKE_C_IDENTIFIER CONVC_${name}_DIR variable)
  string(TOUPPER ${variable} variable)
  find_path(${variable} ${name} PATHS /usr/include NO_CMAKE_FIND_ROOT_PATH)
  if(NOT ${variable})
    message(FATAL_ERROR "The header ${name} is missing: install Debian's "
      "${package}, or set ${variable} to the folder that holds it")
  endif()
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
  file(CREATE_LINK ${${variable}}/${name} ${PROJECT_BINARY_DIR}/include/${name}
    SYMBOLIC)
  set(borrowed ${borrowed} ${name} PARENT_SCOPE)
endfunction()

set(borrowed "")
convc_borrow_headers(CL opencl-c-headers)
if(CONVC_ENABLE_GLES)
  convc_borrow_headers(EGL libegl-dev)
  convc_borrow_headers(GLES2 libgles-dev)
  convc_borrow_headers(GLES3 libgles-dev)
  convc_borrow_headers(KHR libgl-dev)
endif()
convc_borrow_headers(flatbuffers libflatbuffers-dev)
convc_borrow_headers(nlohmann nlohmann-json3-dev)
convc_borrow_headers(stb libstb-dev)
convc_borrow_headers(xxhash.h libxxhash-dev)

if(PROJECT_IS_TOP_LEVEL)
  add_custom_target(runtime-source
    COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} "-DHEADERS=${borrowed}"
      -DNAME=convc-runtime-${PROJECT_VERSION}-source
      -P ${CMAKE_CURRENT_LIST_DIR}/PackRuntimeSource.cmake
    VERBATIM)
  add_dependencies(runtime-source ConvcPlanSchema)
endif()
