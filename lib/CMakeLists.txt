# Parsing the dialects' headers would take half of each source's time.
convc_precompile(ConvcMLIRHeaders)
convc_precompile(ConvcGraphHeaders Dialect/Graph/IR/GraphBuilder.h)
convc_precompile(ConvcScheduleHeaders Dialect/Graph/IR/GraphBuilder.h
  Schedules/Schedule.h)

convc_library(ConvcSupport Support/Diagnostics.cpp Support/Extents.cpp
  Support/Files.cpp
  Support/Limits.cpp Support/Provenance.cpp Support/Shape.cpp Support/Text.cpp
  LINK ConvcTemporaryFile MLIRIR)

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
