convc_library(ConvcReference
  Compute.cpp
  Elementwise.cpp
  Epilogue.cpp
  Recurrences.cpp
  Reference.cpp
  Selections.cpp
  Views.cpp
  PCH ConvcGraphHeaders
  LINK ConvcGraph)
