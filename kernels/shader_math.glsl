// What GLSL ES lacks, or leaves undefined for some arguments.

// exp and log bound only their absolute error near zero and one.
float math_expm1(float x) {
  float series = 1.0 / 24.0 + x * (1.0 / 120.0 + x * (1.0 / 720.0));
  series = x + x * x * (0.5 + x * (1.0 / 6.0 + x * series));
  return abs(x) < 0.25 ? series : exp(x) - 1.0;
}

float math_log1p(float x) {
  float s = x / (2.0 + x), t = s * s;
  float series = 2.0 * s * (1.0 + t * (1.0 / 3.0 + t * (0.2 + t / 7.0)));
  return abs(x) < 0.25 ? series : log(1.0 + x);
}

// The built-in one may divide two infinities.
float math_tanh(float x) {
  float grown = math_expm1(2.0 * (abs(x) > 10.0 ? sign(x) * 10.0 : x));
  return grown / (grown + 2.0);
}

// Taylor's series, and beyond it formula 7.1.26 of Abramowitz and Stegun.
float math_erf(float x) {
  float s = x * x, t = 1.0 / (1.0 + 0.3275911 * abs(x));
  float series = 0.1 - s * (1.0 / 42.0 - s * (1.0 / 216.0 - s / 1320.0));
  series = 1.1283792 * x * (1.0 - s * (1.0 / 3.0 - s * series));
  float tail = 1.421413741 + t * (-1.453152027 + t * 1.061405429);
  tail = t * (0.254829592 + t * (-0.284496736 + t * tail)) * exp(-s);
  return abs(x) < 0.5 ? series : sign(x) * (1.0 - tail);
}

// The built-in one needs a positive base.
float math_powf(float x, float y) {
  if (y == 0.0 || x == 1.0)
    return 1.0;
  if (x == 0.0)
    return y > 0.0 ? 0.0 : INFINITY;
  float size = pow(abs(x), y);
  if (x > 0.0)
    return size;
  return fract(y) != 0.0 ? NAN : fract(0.5 * y) != 0.0 ? -size : size;
}

// The built-in one is undefined at the origin.
float math_atan2(float y, float x) {
  if (y != 0.0 || x != 0.0)
    return atan(y, x);
  return floatBitsToInt(x) >= 0 ? y : floatBitsToInt(y) < 0 ? -3.14159265 : 3.14159265;
}

// The quotient may be one off, since a division need not round correctly.
float math_remf(float a, float b) {
  float size = abs(b), rest = abs(a);
  if (rest < size)
    return a;
  rest -= floor(rest / size) * size;
  return sign(a) * (rest < 0.0 ? rest + size : rest >= size ? rest - size : rest);
}

int math_divsi(int a, int b) {
  int size = int(uint(abs(a)) / uint(abs(b)));
  return (a ^ b) < 0 ? -size : size;
}

#define FOR_LANES(f)                                                           \
  vec2 f(vec2 a) { return vec2(f(a.x), f(a.y)); }                              \
  vec4 f(vec4 a) { return vec4(f(a.xy), f(a.zw)); }
#define FOR_PAIRS(f, Two, Four)                                                \
  Two f(Two a, Two b) { return Two(f(a.x, b.x), f(a.y, b.y)); }                \
  Four f(Four a, Four b) { return Four(f(a.xy, b.xy), f(a.zw, b.zw)); }

FOR_LANES(math_expm1)
FOR_LANES(math_log1p)
FOR_LANES(math_tanh)
FOR_LANES(math_erf)
FOR_PAIRS(math_powf, vec2, vec4)
FOR_PAIRS(math_atan2, vec2, vec4)
FOR_PAIRS(math_remf, vec2, vec4)
FOR_PAIRS(math_divsi, ivec2, ivec4)
