// The matrix unit of NVIDIA's compute capability 8.0, as inline PTX.

#define MATRIX_KERNEL
#define MATRIX_SETUP(items)

#define DEFINE_LOAD(name, form)                                                \
  int4 name(local const void *row) {                                           \
    int4 r;                                                                    \
    __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4" form ".shared.b16 "       \
                     "{%0, %1, %2, %3}, [%4];"                                 \
                     : "=r"(r.x), "=r"(r.y), "=r"(r.z), "=r"(r.w)              \
                     : "r"((uint)(size_t)row)                                  \
                     : "memory");                                              \
    return r;                                                                  \
  }

DEFINE_LOAD(load_matrices, "")
DEFINE_LOAD(load_transposed, ".trans")

float exchange(float value, int mask) {
  __asm__ volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;"
                   : "+f"(value)
                   : "r"(mask));
  return value;
}

#define DEFINE_MULTIPLY(name, Sum, held, form)                                 \
  Sum multiply_##name(Sum sum, int4 a, int2 b) {                               \
    __asm__ volatile("mma.sync.aligned." form " {%0, %1, %2, %3}, "            \
                     "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"           \
                     : held(sum.x), held(sum.y), held(sum.z), held(sum.w)      \
                     : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x),       \
                       "r"(b.y));                                              \
    return sum;                                                                \
  }

DEFINE_MULTIPLY(half, float4, "+f", "m16n8k16.row.col.f32.f16.f16.f32")
DEFINE_MULTIPLY(char, int4, "+r", "m16n8k32.row.col.s32.s8.s8.s32")
DEFINE_MULTIPLY(uchar, int4, "+r", "m16n8k32.row.col.s32.u8.s8.s32")
