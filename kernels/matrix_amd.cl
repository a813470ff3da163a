// What AMD's matrix units share.

#define MATRIX_KERNEL
#define MATRIX_SETUP(items)

float exchange(float value, int mask) {
  int lane = (get_local_id(0) % MATRIX_LANES) ^ mask;
  return as_float(__builtin_amdgcn_ds_bpermute(4 * lane, as_int(value)));
}
