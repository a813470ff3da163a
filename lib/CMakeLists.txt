convc_library(ConvcSupport Support/Diagnostics.cpp Support/Extents.cpp
  Support/Files.cpp
  Support/Limits.cpp Support/Provenance.cpp Support/Shape.cpp Support/Text.cpp
  LINK ConvcTemporaryFile MLIRIR)
target_precompile_headers(ConvcSupport PRIVATE Support/Precompiled.h)

add_subdirectory(Backends)
add_subdirectory(Codegen)
add_subdirectory(Dialect)
add_subdirectory(Driver)
add_subdirectory(Fusion)
add_subdirectory(Import)
add_subdirectory(Precision)
add_subdirectory(Reference)
add_subdirectory(Report)
add_subdirectory(Runtime)
add_subdirectory(Schedules)
add_subdirectory(Select)
add_subdirectory(Target)
add_subdirectory(Tuning)
