// A matrix unit of any layouts, through local memory, so that any device can
// check the indexing of its kernels. The whole work-group must load and
// multiply together. A wave is neighbouring work-items.

#define MATRIX_KERNEL
#define MATRIX_VECTORS ((INPUT_REGISTERS + WEIGHT_REGISTERS + 7) / 8)
#define MATRIX_SETUP(items) local int8 matrix_lanes[items * MATRIX_VECTORS]

// Publishes `registers`, and returns what the work-item's wave has published.
local const int *share_registers(local int8 *lanes, int8 registers) {
  barrier(CLK_LOCAL_MEM_FENCE);
  lanes[get_local_id(0)] = registers;
  barrier(CLK_LOCAL_MEM_FENCE);
  return (local const int *)(lanes +
                             get_local_id(0) / MATRIX_LANES * MATRIX_LANES);
}

// These two are for the default layouts.
int4 load_through(local int8 *lanes, local const int4 *row) {
  int lane = get_local_id(0) % 32;
  local const int *registers =
      share_registers(lanes, (int8)(*row, (int4)(0))) + lane / 4 * 8 + lane % 4;
  return (int4)(registers[0], registers[64], registers[128], registers[192]);
}
#define load_matrices(row) load_through(matrix_lanes, (local const int4 *)(row))

int4 transpose_through(local int8 *lanes, local const int4 *row) {
  int lane = get_local_id(0) % 32;
  local const ushort *halves =
      (local const ushort *)share_registers(lanes, (int8)(*row, (int4)(0))) +
      lane % 4 * 32 + lane / 4;
  return as_int4((ushort8)(halves[0], halves[16], halves[128], halves[144],
                           halves[256], halves[272], halves[384], halves[400]));
}
#define load_transposed(row)                                                   \
  transpose_through(matrix_lanes, (local const int4 *)(row))

float exchange_through(local int8 *lanes, float value, int mask) {
  local const int *wave = share_registers(lanes, (int8)(as_int(value)));
  return as_float(wave[(get_local_id(0) % MATRIX_LANES ^ mask) * 8]);
}
#define exchange(value, mask) exchange_through(matrix_lanes, value, mask)

#define dot_half(a, b) dot(unpack_halves(a), unpack_halves(b))
#define dot_char(a, b) dot_bytes(convert_int4(as_char4(a)), b)
#define dot_uchar(a, b) dot_bytes(convert_int4(as_uchar4(a)), b)

int dot_bytes(int4 a, int b) {
  a *= convert_int4(as_char4(b));
  return a.x + a.y + a.z + a.w;
}

// Returns the wave's inputs, and after them its weights, as whole matrices.
local const int *share_factors(local int8 *lanes, Inputs a, Weights b) {
  int lane = get_local_id(0) % MATRIX_LANES;
  local int *wave =
      (local int *)(lanes + (get_local_id(0) - lane) * MATRIX_VECTORS);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int i = 0; i < INPUT_REGISTERS; ++i)
    wave[input_places[lane][i]] = ((int *)&a)[i];
  for (int i = 0; i < WEIGHT_REGISTERS; ++i)
    wave[MATRIX_LANES * INPUT_REGISTERS + weight_places[lane][i]] =
        ((int *)&b)[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  return wave;
}

// Where lanes repeat a matrix, successive products come from each repeat.
#define DEFINE_MULTIPLY(name, Sums, Sum)                                       \
  __attribute__((noinline)) Sums sum_##name(local const int *wave, int lane) { \
    int inputs = MATRIX_LANES * INPUT_REGISTERS;                               \
    int weights = MATRIX_LANES * WEIGHT_REGISTERS;                             \
    Sums sums = 0;                                                             \
    for (int i = 0; i < SUM_REGISTERS; ++i) {                                  \
      int row = sum_places[lane][i] / MATRIX_N * MATRIX_K;                     \
      int column = sum_places[lane][i] % MATRIX_N * MATRIX_K;                  \
      for (int k = 0; k < MATRIX_K; ++k)                                       \
        ((Sum *)&sums)[i] += dot_##name(                                       \
            wave[k * INPUT_PLACES % inputs + row + k],                         \
            wave[inputs + k * WEIGHT_PLACES % weights + column + k]);          \
    }                                                                          \
    return sums;                                                               \
  }                                                                            \
  Sums multiply_##name##_through(local int8 *lanes, Inputs a, Weights b) {     \
    return sum_##name(share_factors(lanes, a, b),                              \
                      get_local_id(0) % MATRIX_LANES);                         \
  }

DEFINE_MULTIPLY(half, FloatSums, float)
DEFINE_MULTIPLY(char, IntSums, int)
DEFINE_MULTIPLY(uchar, IntSums, int)

#define multiply_half(s, a, b) (s + multiply_half_through(matrix_lanes, a, b))
#define multiply_char(s, a, b) (s + multiply_char_through(matrix_lanes, a, b))
#define multiply_uchar(s, a, b) (s + multiply_uchar_through(matrix_lanes, a, b))
