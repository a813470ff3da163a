// The matrix unit, asynchronous copies and packed halves of NVIDIA's compute
// capability 8.0, as inline PTX.

#define MATRIX_SETUP(items)

#define shared_address(pointer) ((uint)(size_t)(pointer))

int4 load_matrices(local const void *row) {
  int4 words;
  __asm__ volatile(
      "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
      : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
      : "r"(shared_address(row))
      : "memory");
  return words;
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

void copy_async(local void *to, global const void *from, bool inside,
                int fill) {
  // A copy of no bytes reads nothing, and writes zeros.
  if (inside || fill == 0)
    __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                     :
                     : "r"(shared_address(to)), "l"(from),
                       "r"(inside ? 16 : 0));
  else
    *(local int4 *)to = fill;
}

#define commit_copies() __asm__ volatile("cp.async.commit_group;")
#define await_copies(pending)                                                  \
  __asm__ volatile("cp.async.wait_group " #pending ";" ::: "memory")

void prefetch_line(global const void *element) {
  __asm__ volatile("prefetch.global.L2 [%0];" : : "l"(element));
}

int fma_halves(int a, int b, int sum) {
  __asm__("fma.rn.f16x2 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
}
