// The matrix unit of Intel's Arc, in subgroups of 8. Its first factor has a row
// of the result in each register, so that is the weights.

#define MATRIX_KERNEL __attribute__((intel_reqd_sub_group_size(8)))
#define MATRIX_SETUP(items)

#define multiply_half(sum, inputs, weights)                                    \
  intel_sub_group_f16_f16_matrix_mad_k16(weights, inputs, sum)
#define multiply_char(sum, inputs, weights)                                    \
  intel_sub_group_i8_i8_matrix_mad_k32(weights, inputs, sum)
#define multiply_uchar(sum, inputs, weights)                                   \
  intel_sub_group_i8_u8_matrix_mad_k32(weights, as_uint8(inputs), sum)
