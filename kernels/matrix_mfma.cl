// The matrix unit of AMD's CDNA 2, in waves of 64. Its first factor has a row
// of the result in each register, so that is the weights.

float4 multiply_half(float4 sum, int2 inputs, int2 weights) {
  return __builtin_amdgcn_mfma_f32_16x16x16f16(as_half4(weights),
                                               as_half4(inputs), sum, 0, 0, 0);
}

int4 multiply_char(int4 sum, int2 inputs, int2 weights) {
  sum = __builtin_amdgcn_mfma_i32_16x16x16i8(weights.x, inputs.x, sum, 0, 0, 0);
  return __builtin_amdgcn_mfma_i32_16x16x16i8(weights.y, inputs.y, sum, 0, 0,
                                              0);
}

// It takes only signed bytes. Flipping the top bit takes 128 from each, and the
// product that gives it back is shared by all the rows of a tile.
int4 multiply_uchar(int4 sum, int2 inputs, int2 weights) {
  int2 tops = (int2)(0x80808080);
  return multiply_char(sum, inputs ^ tops, weights) -
         multiply_char((int4)(0), tops, weights);
}
