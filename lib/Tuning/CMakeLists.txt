find_package(Threads REQUIRED)
convc_library(ConvcTuning ChooseSetups.cpp Commands.cpp CompiledPlan.cpp
  Database.cpp Differential.cpp Fit.cpp KernelSearch.cpp Networks.cpp Probe.cpp
  Race.cpp Report.cpp Search.cpp Survey.cpp Tuner.cpp TuneVariants.cpp Worker.cpp
  PCH ConvcScheduleHeaders
  LINK ConvcDriver MLIRParser Threads::Threads)
