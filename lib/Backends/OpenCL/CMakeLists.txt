# A helper may use those before it.
set(helpers exact half_arithmetic half_storage images counters_emulated
            counters_nvidia subgroups_emulated
  subgroups_intel dot_emulated dot_khr dot_nvidia matrix_emulated matrix_nvidia
  warpgroup_emulated warpgroup_nvidia copy_emulated copy_nvidia
  prefetch_emulated prefetch_nvidia packed_emulated packed_nvidia)
list(TRANSFORM helpers REPLACE ".+" ${PROJECT_SOURCE_DIR}/kernels/\\0.cl)
convc_embed(convc/Backends/OpenCL/Helpers.inc ${helpers})
