// The matrix unit of AMD's RDNA 3, in waves of 32. Its first factor has a row
// of the result in each register, so that is the weights.

float8 multiply_half(float8 sum, int8 inputs, int8 weights) {
  return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(as_half16(weights),
                                                    as_half16(inputs), sum);
}

// An instruction takes 16 bytes of each row.
#define DEFINE_MULTIPLY(name, is_signed)                                       \
  int8 multiply_##name(int8 sum, int8 inputs, int8 weights) {                  \
    sum = __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(                          \
        true, weights.lo, is_signed, inputs.lo, sum, false);                   \
    return __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(                         \
        true, weights.hi, is_signed, inputs.hi, sum, false);                   \
  }

DEFINE_MULTIPLY(char, true)
DEFINE_MULTIPLY(uchar, false)
