find_package(ZLIB REQUIRED)
find_library(CONVC_MINIZIP NAMES libminizip.a minizip REQUIRED)

convc_library(ConvcDriver
  Arrays.cpp
  Calibrate.cpp
  Compile.cpp
  Compiler.cpp
  Executable.cpp
  KernelSets.cpp
  Output.cpp
  Pipeline.cpp
  Probes.cpp
  RuntimeCalls.cpp
  Samples.cpp
  SearchMix.cpp
  Setup.cpp
  Verify.cpp
  Workgroups.cpp
  PCH ConvcScheduleHeaders
  LINK ConvcBackends ConvcImport ConvcNpy ConvcPlanTransforms ConvcPrecision
       ConvcSelect)
target_link_libraries(ConvcDriver PRIVATE ${CONVC_MINIZIP} ZLIB::ZLIB)
