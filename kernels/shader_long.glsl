// Signed 64-bit integers as two words, the low one first.

uvec2 long_addi(uvec2 a, uvec2 b) {
  return a + b + uvec2(0u, uint(a.x + b.x < a.x));
}
uvec2 long_subi(uvec2 a, uvec2 b) { return a - b - uvec2(0u, uint(a.x < b.x)); }
uvec2 long_muli(uvec2 a, uvec2 b) {
  uint high, low;
  umulExtended(a.x, b.x, high, low);
  return uvec2(low, high + a.x * b.y + a.y * b.x);
}

uvec2 long_ori(uvec2 a, uvec2 b) { return a | b; }
uvec2 long_xori(uvec2 a, uvec2 b) { return a ^ b; }
// A word is never shifted by 32, which would be undefined.
uvec2 long_shli(uvec2 a, uvec2 b) {
  uint n = b.x & 31u;
  return b.x < 32u ? uvec2(a.x << n, a.y << n | a.x >> 1 >> (31u - n))
                   : uvec2(0u, a.x << n);
}
uvec2 long_shrsi(uvec2 a, uvec2 b) {
  uint n = b.x & 31u, high = uint(int(a.y) >> n);
  return b.x < 32u ? uvec2(a.x >> n | a.y << 1 << (31u - n), high)
                   : uvec2(high, uint(int(a.y) >> 31));
}

bool long_eq(uvec2 a, uvec2 b) { return a == b; }
bool long_ne(uvec2 a, uvec2 b) { return a != b; }
bool long_ult(uvec2 a, uvec2 b) { return a.y == b.y ? a.x < b.x : a.y < b.y; }
bool long_slt(uvec2 a, uvec2 b) {
  return a.y == b.y ? a.x < b.x : int(a.y) < int(b.y);
}
bool long_sgt(uvec2 a, uvec2 b) { return long_slt(b, a); }
bool long_sle(uvec2 a, uvec2 b) { return !long_slt(b, a); }
bool long_sge(uvec2 a, uvec2 b) { return !long_slt(a, b); }
uvec2 long_maxsi(uvec2 a, uvec2 b) { return long_slt(a, b) ? b : a; }
uvec2 long_minsi(uvec2 a, uvec2 b) { return long_slt(a, b) ? a : b; }

uvec2 long_negate_if(bool negative, uvec2 a) {
  return negative ? long_subi(uvec2(0u), a) : a;
}

// One bit at a time: the quotient enters `a` as the dividend leaves it.
uvec2 long_divsi(uvec2 a, uvec2 b) {
  bool negative = int(a.y ^ b.y) < 0;
  a = long_negate_if(int(a.y) < 0, a);
  b = long_negate_if(int(b.y) < 0, b);
  uvec2 rest = uvec2(0u);
  for (int i = 0; i < 64; ++i) {
    rest = long_addi(rest, rest) + uvec2(a.y >> 31, 0u);
    a = long_addi(a, a);
    if (!long_ult(rest, b)) {
      rest = long_subi(rest, b);
      a.x += 1u;
    }
  }
  return long_negate_if(negative, a);
}

uvec2 to_long(int a) { return uvec2(ivec2(a, a >> 31)); }

uvec2 to_long(float a) {
  float high = floor(ldexp(abs(a), -32));
  return long_negate_if(a < 0.0, uvec2(abs(a) - high * 4294967296.0, high));
}

// The lowest bit kept stands for all that are dropped, so it rounds only once.
float to_float(uvec2 a) {
  uvec2 size = long_negate_if(int(a.y) < 0, a);
  int shift = findMSB(size.y) + 1;
  uint kept = size.x;
  if (shift > 0)
    kept = size.y << (32 - shift) | size.x >> (shift - 1) >> 1 |
           uint(size.x << (32 - shift) != 0u);
  return ldexp(int(a.y) < 0 ? -float(kept) : float(kept), shift);
}
