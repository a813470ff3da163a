# What `cmake --install` and CPack ship. Every path in it is relative, so the
# installed tree can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# A target has one name, whether it comes from find_package or add_subdirectory.
function(convc_publish target name)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  add_library(convc::${name} ALIAS ${target})
endfunction()
convc_publish(ConvcStatic runtime_static)
convc_publish(ConvcShared runtime)
foreach(program IN LISTS CONVC_PROGRAMS)
  add_executable(convc::${program} ALIAS ${program})
endforeach()

# A C program that links the static library needs the C++ runtime too. Its own
# compiler adds the unwinder, as a shared or a static library.
set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(REMOVE_ITEM cxx_runtime ${CMAKE_C_IMPLICIT_LINK_LIBRARIES} gcc_s)
list(REMOVE_DUPLICATES cxx_runtime)
foreach(library IN LISTS cxx_runtime)
  target_link_libraries(ConvcStatic INTERFACE $<$<LINK_LANGUAGE:C>:${library}>)
endforeach()

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

install(TARGETS ${CONVC_PROGRAMS} ConvcStatic ConvcShared
  EXPORT convc
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(CONVC_BUILD_PROVIDER)
  # It finds the compiler from here, so this is not the system's own libdir.
  install(TARGETS ConvcProvider DESTINATION lib)
endif()
install(FILES
  include/convc/Runtime/convc.h
  include/convc/Runtime/convc.hpp
  include/convc/Runtime/convc_gles.h
  include/convc/Runtime/convc_opencl.h
  include/convc/Runtime/convc_opencl.hpp
  include/convc/Runtime/Plan.fbs
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/convc/Runtime)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)

# For find_package(convc).
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/convc)
write_basic_package_version_file(convcConfigVersion.cmake
  COMPATIBILITY SameMajorVersion)
install(EXPORT convc NAMESPACE convc:: FILE convcTargets.cmake
  DESTINATION ${package})
install(FILES
  cmake/convcConfig.cmake
  cmake/ConvcAddModel.cmake
  cmake/Model.c.in
  cmake/Model.h.in
  ${PROJECT_BINARY_DIR}/convcConfigVersion.cmake
  DESTINATION ${package})

# For pkg-config.
file(RELATIVE_PATH pc_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH pc_libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
string(REGEX REPLACE "/$" "" pc_prefix ${pc_prefix})
set(pc_private ${cxx_runtime} ${CMAKE_DL_LIBS} -pthread)
list(TRANSFORM pc_private PREPEND -l REGEX "^[^-/]")
list(JOIN pc_private " " pc_private)
configure_file(cmake/convc.pc.in convc.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/convc.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The tarball and the .deb.
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The convc project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ocl-icd-libopencl1, opencl-icd")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# The two packages hold the same libraries.
if(CONVC_BUILD_COMPILER)
  set(CPACK_PACKAGE_NAME convc)
  set(CPACK_DEBIAN_PACKAGE_CONFLICTS convc-runtime)
else()
  set(CPACK_PACKAGE_NAME convc-runtime)
  set(CPACK_DEBIAN_PACKAGE_CONFLICTS convc)
endif()
set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
# dpkg would describe this machine, and not the one that the package is for.
if(CMAKE_CROSSCOMPILING)
  set(CPACK_GENERATOR TGZ)
endif()
include(CPack)
