# Each schedule is a folder with NAME.td and its sources. Of two candidates with
# equal estimates, that of the earlier schedule wins.
set(schedules
  Direct
  Gemm
  SplitK
  Winograd
  TileAndFuse
  Attention
  Elementwise
  Reduce
  TopK
  Suppress
  Recur)

foreach(name IN LISTS schedules)
  convc_tablegen(${name}/${name}.td
    "Attrs.h.inc=-gen-attrdef-decls -attrdefs-dialect=schedule"
    "Attrs.cpp.inc=-gen-attrdef-defs -attrdefs-dialect=schedule"
    Ops.h.inc=-gen-op-decls
    Ops.cpp.inc=-gen-op-defs)
  string(APPEND registered "CONVC_SCHEDULE(${name})\n")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/convc/Schedules/Schedules.inc
  CONTENT "@registered@" @ONLY)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
convc_library(ConvcSchedules ${sources}
  PCH ConvcScheduleHeaders
  LINK ConvcCodegen ConvcGraphTransforms)
target_include_directories(ConvcSchedules PRIVATE .)
target_include_directories(ConvcSchedules SYSTEM PRIVATE
  ${CMAKE_CURRENT_BINARY_DIR})
