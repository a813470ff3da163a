convc_library(ConvcTuning Candidates.cpp CostModel.cpp Database.cpp
  FuseLayers.cpp Fusions.cpp Layer.cpp Network.cpp PortableWork.cpp Scratch.cpp
  SelectLayout.cpp SelectSchedules.cpp Siblings.cpp Tilings.cpp
  WordWork.cpp
  LINK ConvcGraphTransforms MLIRAsmParser)

# The search compiles its candidates, so it lies above the pipeline.
find_package(Threads REQUIRED)
convc_library(ConvcTuner Search/LayerSearch.cpp Search/Probe.cpp
  Search/Search.cpp Search/Tuner.cpp Search/Worker.cpp
  LINK ConvcPipeline ConvcPlanWriter ConvcReference ConvcRuntime
       Threads::Threads)
