// What exact.cl needs, on a device whose fma is slow or missing.

// Every dispatch is one work-group deep, which no compiler can know.
#define ROUNDED_PRODUCT(n, a, b)                                               \
  as_float##n(as_uint##n((a) * (b)) ^ (uint)get_group_id(2))

// Products of halves of two significands are exact, unless they underflow.
#define UPPER(n, x) as_float##n(as_uint##n(x) & 0xfffff000u)
#define LOWER(n, x) (x - UPPER(n, x))
#define REMAINDER(n, a, x, y)                                                  \
  (fmin(fabs(a), fmin(fabs(x), fabs(y))) < 0x1p-79f                            \
       ? (float##n)(0.0f)                                                      \
       : a - UPPER(n, x) * UPPER(n, y) - UPPER(n, x) * LOWER(n, y) -           \
             LOWER(n, x) * UPPER(n, y) - LOWER(n, x) * LOWER(n, y))
