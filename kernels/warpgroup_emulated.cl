// warpgroup_nvidia.cl on top of matrix_emulated.cl. A product is complete as
// soon as it starts.

#define warpgroup_publish()
#define warpgroup_arrive()
#define warpgroup_commit()
#define warpgroup_await(n)
#define pin_float(s)
#define pin_int(s)

// Returns a lane's sums of 32 channels, from the inputs that its wave shares.
#define DEFINE_BLOCK(name, Sum)                                                \
  __attribute__((noinline)) Sum##16 block_##name(                              \
      local const int8 *lanes, local const int *weights, int pitch) {          \
    int item = get_local_id(0);                                                \
    local const int *team = (local const int *)(lanes + item / 4 * 4);         \
    Sum sums[16];                                                              \
    for (int i = 0; i < 16; ++i) {                                             \
      int channel = i / 4 * 8 + item % 4 * 2 + i % 2;                          \
      sums[i] = 0;                                                             \
      for (int k = 0; k < 8; ++k)                                              \
        sums[i] +=                                                             \
            dot_##name(team[k % 4 * 8 + i / 2 % 2 + k / 4 * 2],                \
                       weights[k / 4 * pitch / 4 + channel * 4 + k % 4]);      \
    }                                                                          \
    return vload16(0, sums);                                                   \
  }

DEFINE_BLOCK(half, float)
DEFINE_BLOCK(char, int)
DEFINE_BLOCK(uchar, int)

// Returns a lane's fragment of the swizzled rows that begin at byte `first`.
__attribute__((noinline)) int4 load_rows(local const int *stages, int first,
                                         int swizzle) {
  int item = get_local_id(0) % 128, registers[4];
  for (int i = 0; i < 4; ++i) {
    int row = item / 32 * 16 + i % 2 * 8 + item % 32 / 4;
    int byte = first + row * swizzle + i / 2 * 16 + item % 4 * 4;
    registers[i] = stages[(byte ^ byte / 128 * 16 % swizzle) / 4];
  }
  return vload4(0, registers);
}
#define locate_rows(stages, offset, swizzle)                                   \
  load_rows((local const int *)stages, (offset) * sizeof(*stages), swizzle)

#define ADD_BLOCK(t, s, n, weights, pitch)                                     \
  s += block_##t(matrix_lanes, (local const int *)(weights) + n * 128, pitch)

#define multiply_32(t, s0, from, a, weights, pitch)                            \
  share_registers(matrix_lanes, (int8)(a, (int4)(0)));                         \
  ADD_BLOCK(t, s0, 0, weights, pitch)
#define multiply_64(t, s0, s1, from, a, weights, pitch)                        \
  multiply_32(t, s0, from, a, weights, pitch);                                 \
  ADD_BLOCK(t, s1, 1, weights, pitch)
#define multiply_96(t, s0, s1, s2, from, a, weights, pitch)                    \
  multiply_64(t, s0, s1, from, a, weights, pitch);                             \
  ADD_BLOCK(t, s2, 2, weights, pitch)
#define multiply_128(t, s0, s1, s2, s3, from, a, weights, pitch)               \
  multiply_96(t, s0, s1, s2, from, a, weights, pitch);                         \
  ADD_BLOCK(t, s3, 3, weights, pitch)
#define multiply_160(t, s0, s1, s2, s3, s4, from, a, weights, pitch)           \
  multiply_128(t, s0, s1, s2, s3, from, a, weights, pitch);                    \
  ADD_BLOCK(t, s4, 4, weights, pitch)
#define multiply_192(t, s0, s1, s2, s3, s4, s5, from, a, weights, pitch)       \
  multiply_160(t, s0, s1, s2, s3, s4, from, a, weights, pitch);                \
  ADD_BLOCK(t, s5, 5, weights, pitch)
#define multiply_224(t, s0, s1, s2, s3, s4, s5, s6, from, a, weights, pitch)   \
  multiply_192(t, s0, s1, s2, s3, s4, s5, from, a, weights, pitch);            \
  ADD_BLOCK(t, s6, 6, weights, pitch)
#define multiply_256(t, s0, s1, s2, s3, s4, s5, s6, s7, from, a, weights,      \
                     pitch)                                                    \
  multiply_224(t, s0, s1, s2, s3, s4, s5, s6, from, a, weights, pitch);        \
  ADD_BLOCK(t, s7, 7, weights, pitch)
