convc_library(ConvcFusion FormKernels.cpp PlaceViews.cpp Proposals.cpp
  Siblings.cpp
  PCH ConvcGraphHeaders
  LINK ConvcSchedules)
