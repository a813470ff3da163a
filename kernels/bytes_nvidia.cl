// Vectors of bytes on NVIDIA's GPUs, as inline PTX. The driver splits a wider
// access than uchar4, and each part then writes half of every sector. So these
// move whole words, and permute their bytes in registers.

int permute_bytes(int low, int high, int selector) {
  __asm__("prmt.b32 %0, %0, %1, %2;" : "+r"(low) : "r"(high), "r"(selector));
  return low;
}

int narrow4(int4 v) {
  return permute_bytes(permute_bytes(v.x, v.y, 0x40),
                       permute_bytes(v.z, v.w, 0x40), 0x5410);
}
int2 narrow8(int8 v) { return (int2)(narrow4(v.lo), narrow4(v.hi)); }
int4 narrow16(int16 v) { return (int4)(narrow8(v.lo), narrow8(v.hi)); }

// In a selector, 4 takes a byte of zero, and 8 + i the sign of byte i.
#define DEFINE_WIDEN(type, first, step)                                        \
  int4 widen_##type##4(int word) {                                             \
    return (int4)(permute_bytes(word, 0, first),                               \
                  permute_bytes(word, 0, first + step),                        \
                  permute_bytes(word, 0, first + 2 * step),                    \
                  permute_bytes(word, 0, first + 3 * step));                   \
  }                                                                            \
  int8 widen_##type##8(int2 words) {                                           \
    return (int8)(widen_##type##4(words.x), widen_##type##4(words.y));         \
  }                                                                            \
  int16 widen_##type##16(int4 words) {                                         \
    return (int16)(widen_##type##8(words.lo), widen_##type##8(words.hi));      \
  }

DEFINE_WIDEN(uchar, 0x4440, 0x0001)
DEFINE_WIDEN(char, 0x8880, 0x1111)
