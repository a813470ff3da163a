convc_library(ConvcDriver
  Compile.cpp
  Compiler.cpp
  InputValues.cpp
  Output.cpp
  Pipeline.cpp
  Probes.cpp
  RuntimeCalls.cpp
  Setup.cpp
  Verify.cpp
  Workgroups.cpp
  LINK ConvcBackends ConvcImport ConvcNpy ConvcPlanTransforms ConvcSelect)
