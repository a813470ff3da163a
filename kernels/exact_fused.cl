// What exact.cl needs, from an fma, which rounds once.

#define ROUNDED_PRODUCT(n, a, b)                                               \
  (a * b == 0.0f ? a * b : fma(a, b, (float##n)(0.0f)))
#define REMAINDER(n, a, x, y) fma(-x, y, a)
