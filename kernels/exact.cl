// Arithmetic that rounds as a host's does. OpenCL C lets a quotient be 2.5 ulp
// off, a root 3 and a power 16, and lets a product fuse with a sum. But the
// remainder `a - x * y`, rounded once, corrects an estimate.

#define DEFINE_EXACT(n)                                                        \
  float##n exact_mulf##n(float##n a, float##n b) {                             \
    return ROUNDED_PRODUCT(n, a, b);                                           \
  }                                                                            \
  float##n exact_divf##n(float##n a, float##n b) {                             \
    float##n estimate = a / b, error = REMAINDER(n, a, estimate, b) / b;       \
    return isfinite(error) && error != 0.0f ? estimate + error : estimate;     \
  }                                                                            \
  float##n exact_sqrt##n(float##n a) {                                         \
    float##n root = sqrt(a),                                                   \
             error = REMAINDER(n, a, root, root) / (2.0f * root);              \
    return isfinite(error) ? root + error : root;                              \
  }                                                                            \
  float##n exact_rsqrt##n(float##n a) {                                        \
    return exact_divf##n((float##n)(1.0f), exact_sqrt##n(a));                  \
  }                                                                            \
  /* Squaring is exact whenever a float can hold the power. */                 \
  float##n exact_powf##n(float##n a, float##n b) {                             \
    float##n power = 1.0f, square = a, rest = fabs(b);                         \
    for (int bit = 0; bit < 7; ++bit) {                                        \
      float##n next = floor(0.5f * rest);                                      \
      power = rest == 2.0f * next ? power : power * square;                    \
      square *= square;                                                        \
      rest = next;                                                             \
    }                                                                          \
    power = b < 0.0f ? exact_divf##n((float##n)(1.0f), power) : power;         \
    return b == floor(b) && rest == 0.0f ? power : pow(a, b);                  \
  }

DEFINE_EXACT()
DEFINE_EXACT(2)
DEFINE_EXACT(4)
DEFINE_EXACT(8)
DEFINE_EXACT(16)
