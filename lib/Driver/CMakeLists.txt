convc_library(ConvcDriver
  Compile.cpp
  Compiler.cpp
  InputValues.cpp
  Output.cpp
  Pipeline.cpp
  RuntimeCalls.cpp
  Setup.cpp
  Verify.cpp
  Warpgroups.cpp
  Workgroups.cpp
  LINK ConvcBackends ConvcImport ConvcNpy ConvcPlanTransforms ConvcSelect)
