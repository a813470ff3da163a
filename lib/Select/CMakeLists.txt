convc_library(ConvcSelect Choices.cpp Estimates.cpp Memories.cpp Packings.cpp
  Scratch.cpp SelectFusions.cpp SelectLayouts.cpp Selector.cpp
  PCH ConvcScheduleHeaders
  LINK ConvcFusion)
