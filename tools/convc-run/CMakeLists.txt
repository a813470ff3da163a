add_executable(convc-run
  convc-run.cpp
  Execute.cpp
  Options.cpp
  Report.cpp
  Serve.cpp
  StagedFiles.cpp)
target_link_libraries(convc-run PRIVATE ConvcNpy ConvcRuntime
  ConvcTemporaryFile)
