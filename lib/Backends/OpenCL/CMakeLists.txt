# A helper may use those before it.
set(helpers erf exact_fused exact_split exact
  half_arithmetic half_nvidia half_storage images
  counters_emulated counters_nvidia
  subgroups_emulated subgroups_intel subgroups_khr
  dot_arm dot_emulated dot_khr dot_nvidia dot_qcom dot_check
  matrix_amd matrix_dpas matrix_emulated matrix_mfma matrix_nvidia matrix_wmma
  matrix_check
  warpgroup_emulated warpgroup_nvidia bulk_emulated bulk_nvidia
  bytes_nvidia copy_emulated copy_nvidia
  prefetch_emulated prefetch_nvidia packed_emulated packed_nvidia)
list(TRANSFORM helpers REPLACE ".+" ${PROJECT_SOURCE_DIR}/kernels/\\0.cl)
convc_embed(convc/Backends/OpenCL/Helpers.inc ${helpers})
