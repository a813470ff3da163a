convc_library(ConvcPrecision
  Calibration.cpp
  Codes.cpp
  Encoding.cpp
  Histogram.cpp
  HoistRequantize.cpp
  Mix.cpp
  Observer.cpp
  QuantizeActivations.cpp
  QuantizeWeights.cpp
  PCH ConvcGraphHeaders
  LINK ConvcGraphTransforms)
