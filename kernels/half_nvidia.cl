// The conversions of half_storage.cl, for NVIDIA's compute capability 8.0, as
// inline PTX. The driver builds them faster than its own vload_halfN.

float2 to_floats2(uint bits) {
  float2 value;
  __asm__("{.reg .b16 low, high; mov.b32 {low, high}, %2; "
          "cvt.f32.f16 %0, low; cvt.f32.f16 %1, high;}"
          : "=f"(value.x), "=f"(value.y)
          : "r"(bits));
  return value;
}

uint to_halves2(float2 value) {
  uint bits;
  __asm__("cvt.rn.f16x2.f32 %0, %2, %1;"
          : "=r"(bits)
          : "f"(value.x), "f"(value.y));
  return bits;
}

#define DEFINE_CONVERSIONS(width, part, Bits)                                  \
  float##width to_floats##width(Bits bits) {                                   \
    return (float##width)(to_floats##part(bits.lo), to_floats##part(bits.hi)); \
  }                                                                            \
  Bits to_halves##width(float##width value) {                                  \
    return (Bits)(to_halves##part(value.lo), to_halves##part(value.hi));       \
  }

DEFINE_CONVERSIONS(4, 2, uint2)
DEFINE_CONVERSIONS(8, 4, uint4)
