# The first profile is the base of the others.
set(profiles generic adreno adreno-6xx adreno-7xx amd-cdna amd-rdna amd-rdna3 apple
  intel-arc intel-xe mali mali-bifrost mali-valhall nvidia-sm80 nvidia-sm90
  generic-gles)
list(TRANSFORM profiles REPLACE ".+" ${CMAKE_CURRENT_SOURCE_DIR}/Profiles/\\0.json)
convc_embed(convc/Target/Profiles.inc ${profiles})
convc_library(ConvcTarget Costs.cpp MatrixUnit.cpp Target.cpp TargetAttr.cpp
  LINK ConvcSupport)
