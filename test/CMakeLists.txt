add_subdirectory(${PROJECT_SOURCE_DIR}/docs/reference
  ${PROJECT_BINARY_DIR}/docs/reference)
add_subdirectory(Unit)
if(TARGET ConvcImport AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_subdirectory(Fuzz EXCLUDE_FROM_ALL)
endif()
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
configure_file(Unit/lit.site.cfg.py.in Unit/lit.site.cfg.py @ONLY)
