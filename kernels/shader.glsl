#version 310 es
precision highp float;
precision highp int;

#define INFINITY uintBitsToFloat(0x7f800000u)
#define NAN uintBitsToFloat(0x7fc00000u)
#define INT_MIN (-2147483647 - 1)

// An operation is only as precise as its operands, and a half is mediump. What
// these return is highp.
float widen(float value) { return value; }
vec2 widen(vec2 value) { return value; }
vec4 widen(vec4 value) { return value; }
vec2 unpack_halves(int word) { return unpackHalf2x16(uint(word)); }
int pack_halves(vec2 value) { return int(packHalf2x16(value)); }

int dot4(int sum, ivec4 a, ivec4 b) {
  ivec4 products = a * b;
  return sum + products.x + products.y + products.z + products.w;
}

// NVIDIA's barrier orders shared memory, and a fence would also wait for the
// global loads that are meant to be in flight.
#ifdef GL_NV_gpu_shader5
#define shared_barrier() barrier()
#else
#define shared_barrier() memoryBarrierShared(); barrier()
#endif
