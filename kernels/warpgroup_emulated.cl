// warpgroup_nvidia.cl on top of matrix_emulated.cl. A product is complete as
// soon as it starts.

#define warpgroup_publish()
#define warpgroup_arrive()
#define warpgroup_commit()
#define warpgroup_await(n)
#define pin_float16(s)
#define pin_int16(s)
#define pin_int4(a)

typedef struct {
  local const ushort *array;
  int first, pitch, swizzle;
} Descriptor;

Descriptor describe(local const void *array, int vector, int pitch,
                    int swizzle) {
  Descriptor weights = {array, vector * 16, pitch, swizzle};
  return weights;
}

int apply_swizzle(int byte, int swizzle) {
  return swizzle ? byte ^ byte / 128 * 16 % swizzle : byte;
}

// Returns the two bytes from byte `k` of a channel's sum.
ushort read_weights(Descriptor w, int transposed, int channel, int k) {
  int byte = k / 16 * w.pitch + channel * 16 + k % 16;
  if (transposed)
    byte = 2 * channel / w.swizzle * w.pitch + k / 2 * w.swizzle +
           2 * channel % w.swizzle;
  else if (w.swizzle)
    byte = channel * w.swizzle + k;
  return w.array[apply_swizzle(w.first + byte, w.swizzle) / 2];
}

// Returns a lane's sums of 32 channels, from the inputs that its wave shares.
#define DEFINE_BLOCK(name, Sum)                                                \
  __attribute__((noinline)) Sum##16 block_##name(                              \
      local const int8 *lanes, Descriptor w, int transposed, int first) {      \
    int item = get_local_id(0);                                                \
    local const int *team = (local const int *)(lanes + item / 4 * 4);         \
    Sum sums[16];                                                              \
    for (int i = 0; i < 16; ++i) {                                             \
      int channel = first + i / 4 * 8 + item % 4 * 2 + i % 2;                  \
      sums[i] = 0;                                                             \
      for (int k = 0; k < 8; ++k)                                              \
        sums[i] += dot_##name(                                                 \
            team[k % 4 * 8 + i / 2 % 2 + k / 4 * 2],                           \
            upsample(read_weights(w, transposed, channel, 4 * k + 2),          \
                     read_weights(w, transposed, channel, 4 * k)));            \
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
    registers[i] = stages[apply_swizzle(byte, swizzle) / 4];
  }
  return vload4(0, registers);
}
#define locate_rows(stages, vector, swizzle)                                   \
  load_rows((local const int *)stages, (vector) * 16, swizzle)

#define IS_FRAGMENT 0
#define IS_STAGE 0
#define IS_TRANSPOSED 1
#define ADD_BLOCK(t, from, s, n, weights)                                      \
  s += block_##t(matrix_lanes, weights, IS_##from, n * 32)

#define multiply_32(t, s0, from, a, weights)                                   \
  share_registers(matrix_lanes, (int8)(a, (int4)(0)));                         \
  ADD_BLOCK(t, from, s0, 0, weights)
#define multiply_64(t, s0, s1, from, a, weights)                               \
  multiply_32(t, s0, from, a, weights);                                        \
  ADD_BLOCK(t, from, s1, 1, weights)
#define multiply_96(t, s0, s1, s2, from, a, weights)                           \
  multiply_64(t, s0, s1, from, a, weights);                                    \
  ADD_BLOCK(t, from, s2, 2, weights)
#define multiply_128(t, s0, s1, s2, s3, from, a, weights)                      \
  multiply_96(t, s0, s1, s2, from, a, weights);                                \
  ADD_BLOCK(t, from, s3, 3, weights)
#define multiply_160(t, s0, s1, s2, s3, s4, from, a, weights)                  \
  multiply_128(t, s0, s1, s2, s3, from, a, weights);                           \
  ADD_BLOCK(t, from, s4, 4, weights)
#define multiply_192(t, s0, s1, s2, s3, s4, s5, from, a, weights)              \
  multiply_160(t, s0, s1, s2, s3, s4, from, a, weights);                       \
  ADD_BLOCK(t, from, s5, 5, weights)
#define multiply_224(t, s0, s1, s2, s3, s4, s5, s6, from, a, weights)          \
  multiply_192(t, s0, s1, s2, s3, s4, s5, from, a, weights);                   \
  ADD_BLOCK(t, from, s6, 6, weights)
#define multiply_256(t, s0, s1, s2, s3, s4, s5, s6, s7, from, a, weights)      \
  multiply_224(t, s0, s1, s2, s3, s4, s5, s6, from, a, weights);               \
  ADD_BLOCK(t, from, s7, 7, weights)
