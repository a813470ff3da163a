// Halves as a storage format, on a device without half arithmetic. vload_halfN
// promises only the alignment of one half, and drivers split it accordingly, so
// these move the bits in one access and convert them in registers.

#ifndef DEFINE_CONVERSIONS
#define DEFINE_CONVERSIONS(width, Bits)                                        \
  float##width to_floats##width(Bits bits) {                                   \
    return vload_half##width(0, (const half *)&bits);                          \
  }                                                                            \
  Bits to_halves##width(float##width value) {                                  \
    Bits bits;                                                                 \
    vstore_half##width(value, 0, (half *)&bits);                               \
    return bits;                                                               \
  }

DEFINE_CONVERSIONS(2, uint)
DEFINE_CONVERSIONS(4, uint2)
DEFINE_CONVERSIONS(8, uint4)
#endif

#define DEFINE_HALF_ACCESS(name, space, width, Bits)                           \
  float##width load_##name##width(space const half *from) {                    \
    return to_floats##width(*(space const Bits *)from);                        \
  }                                                                            \
  void store_##name##width(space half *to, float##width value) {               \
    *(space Bits *)to = to_halves##width(value);                               \
  }

DEFINE_HALF_ACCESS(half, global, 2, uint)
DEFINE_HALF_ACCESS(half, global, 4, uint2)
DEFINE_HALF_ACCESS(half, global, 8, uint4)
DEFINE_HALF_ACCESS(local_half, local, 2, uint)
DEFINE_HALF_ACCESS(local_half, local, 4, uint2)
DEFINE_HALF_ACCESS(local_half, local, 8, uint4)

#define load_half(from) vload_half(0, from)
#define store_half(to, value) vstore_half(value, 0, to)
#define load_local_half load_half
#define store_local_half store_half

int pack_halves(float2 value) { return as_int(to_halves2(value)); }
float2 unpack_halves(int packed) { return to_floats2(as_uint(packed)); }
