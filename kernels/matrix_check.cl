// One product of each type on the matrix unit, against plain arithmetic.

// Returns product `i` of a register of a factor. Bytes go beyond 127.
int get_factor(int place, int i) { return (place * 37 + i * 101 + 11) % 251; }

int get_halves(int place) {
  return pack_halves((float2)(get_factor(place, 0), get_factor(place, 1)));
}

int get_bytes(int place) {
  return get_factor(place, 0) | get_factor(place, 1) << 8 |
         get_factor(place, 2) << 16 | get_factor(place, 3) << 24;
}

// Returns the sum at `place`, where a register has `count` products.
__attribute__((noinline)) int get_sum(int place, int count, bool is_signed) {
  int row = place / MATRIX_N * MATRIX_K, column = place % MATRIX_N * MATRIX_K;
  int sum = 1;
  for (int k = 0; k < MATRIX_K * count; ++k) {
    int a = get_factor(row + k / count, k % count);
    int b = get_factor(column + k / count + 500, k % count);
    sum += (is_signed ? (char)a : a) * (count == 4 ? (char)b : b);
  }
  return sum;
}

#define CHECK_PRODUCT(name, Sums, Sum, get, count, is_signed)                  \
  {                                                                            \
    Inputs a;                                                                  \
    Weights b;                                                                 \
    for (int i = 0; i < INPUT_REGISTERS; ++i)                                  \
      ((int *)&a)[i] = get(input_places[lane][i] % INPUT_PLACES);              \
    for (int i = 0; i < WEIGHT_REGISTERS; ++i)                                 \
      ((int *)&b)[i] = get(weight_places[lane][i] % WEIGHT_PLACES + 500);      \
    Sums sums = multiply_##name((Sums)(1), a, b);                              \
    for (int i = 0; i < SUM_REGISTERS; ++i)                                    \
      faults +=                                                                \
          ((Sum *)&sums)[i] != get_sum(sum_places[lane][i], count, is_signed); \
  }

MATRIX_KERNEL __attribute__((reqd_work_group_size(MATRIX_LANES, 1, 1)))
kernel void check_matrix_unit(global int *passed) {
  MATRIX_SETUP(MATRIX_LANES);
  int lane = get_local_id(0), faults = 0;
  CHECK_PRODUCT(half, FloatSums, float, get_halves, 2, false)
  CHECK_PRODUCT(char, IntSums, int, get_bytes, 4, true)
  CHECK_PRODUCT(uchar, IntSums, int, get_bytes, 4, false)
  passed[lane] = faults == 0;
}
