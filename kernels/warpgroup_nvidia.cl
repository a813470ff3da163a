// The warpgroup instructions of NVIDIA's compute capability 9.0, as inline PTX.

// The driver builds source for sm_90, which lacks them. So they are comments,
// until the runtime retargets the PTX to sm_90a.
#define SM_90A(instruction) "// sm_90a: " instruction ";\n"
#define ORDER(text) __asm__ volatile(text : : : "memory")

#define warpgroup_publish() ORDER("fence.proxy.async.shared::cta;")
#define warpgroup_arrive() ORDER(SM_90A("wgmma.fence.sync.aligned"))
#define warpgroup_commit() ORDER(SM_90A("wgmma.commit_group.sync.aligned"))
#define warpgroup_await(n) ORDER(SM_90A("wgmma.wait_group.sync.aligned " #n))

#define HOLD_AS(c, s)                                                          \
  c(s.s0), c(s.s1), c(s.s2), c(s.s3), c(s.s4), c(s.s5), c(s.s6), c(s.s7),      \
      c(s.s8), c(s.s9), c(s.sa), c(s.sb), c(s.sc), c(s.sd), c(s.se), c(s.sf)
#define HOLD_half(s) HOLD_AS("+f", s)
#define HOLD_char(s) HOLD_AS("+r", s)
#define HOLD_uchar HOLD_char
#define HOLD(type, s) HOLD_##type(s)

#define pin_float16(s) __asm__ volatile("" : HOLD_half(s))
#define pin_int16(s) __asm__ volatile("" : HOLD_char(s))
#define pin_int4(a)                                                            \
  __asm__ volatile("" : "+r"(a.x), "+r"(a.y), "+r"(a.z), "+r"(a.w))

// A descriptor counts addresses and distances in vectors of 16 bytes. Without a
// swizzle, blocks of 8 vectors follow each other along the channels. With one,
// blocks of 8 rows do.
#define describe(array, vector, pitch, swizzle)                                \
  upsample((swizzle == 32   ? 3U                                               \
            : swizzle == 64 ? 2U                                               \
                            : swizzle / 128U)                                  \
                   << 30 |                                                     \
               (swizzle ? swizzle / 2 : 8),                                    \
           (pitch / 16U << 16) + (uint)(size_t)(array) / 16 + (vector))
#define locate_rows(array, vector, swizzle) describe(array, vector, 16, swizzle)

// The inputs are a FRAGMENT, one for TRANSPOSED weights, or in a STAGE. Each
// has its operands, their text, and flags for what is negated or transposed.
#define FRAGMENT_OPERANDS(a) "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w)
#define TRANSPOSED_OPERANDS FRAGMENT_OPERANDS
#define STAGE_OPERANDS(a) "l"(a)
#define FRAGMENT_TEXT(i, j, k, l, m)                                           \
  "{%" #i ", %" #j ", %" #k ", %" #l "}, %" #m
#define TRANSPOSED_TEXT FRAGMENT_TEXT
#define STAGE_TEXT(i, j, k, l, m) "%" #i ", %" #j
#define FRAGMENT_FLAGS ", 1, 1, 0"
#define TRANSPOSED_FLAGS ", 1, 1, 1"
#define STAGE_FLAGS ", 1, 1, 0, 0"
#define FACTORS(from, a, weights) from##_OPERANDS(a), "l"(weights)

#define FORM_half(operands, flags) "k16.f32.f16.f16 " operands ", 1" flags
#define FORM_char(operands, flags) "k32.s32.s8.s8 " operands ", 1"
#define FORM_uchar(operands, flags) "k32.s32.u8.s8 " operands ", 1"
#define WGMMA(type, n, from, numbers)                                          \
  SM_90A("wgmma.mma_async.sync.aligned.m64n" #n FORM_##type(                   \
      "{" SUMS_##n "}, " from##_TEXT numbers, from##_FLAGS))

#define SUMS_32                                                                \
  "%0, %1, %2, %3, %4, %5, %6, %7, "                                           \
  "%8, %9, %10, %11, %12, %13, %14, %15"
#define SUMS_64                                                                \
  SUMS_32 ", %16, %17, %18, %19, %20, %21, %22, %23, "                         \
          "%24, %25, %26, %27, %28, %29, %30, %31"
#define SUMS_96                                                                \
  SUMS_64 ", %32, %33, %34, %35, %36, %37, %38, %39, "                         \
          "%40, %41, %42, %43, %44, %45, %46, %47"
#define SUMS_128                                                               \
  SUMS_96 ", %48, %49, %50, %51, %52, %53, %54, %55, "                         \
          "%56, %57, %58, %59, %60, %61, %62, %63"
#define SUMS_160                                                               \
  SUMS_128 ", %64, %65, %66, %67, %68, %69, %70, %71, "                        \
           "%72, %73, %74, %75, %76, %77, %78, %79"
#define SUMS_192                                                               \
  SUMS_160 ", %80, %81, %82, %83, %84, %85, %86, %87, "                        \
           "%88, %89, %90, %91, %92, %93, %94, %95"
#define SUMS_224                                                               \
  SUMS_192 ", %96, %97, %98, %99, %100, %101, %102, %103, "                    \
           "%104, %105, %106, %107, %108, %109, %110, %111"
#define SUMS_256                                                               \
  SUMS_224 ", %112, %113, %114, %115, %116, %117, %118, %119, "                \
           "%120, %121, %122, %123, %124, %125, %126, %127"

#define multiply_32(t, s0, from, a, weights)                                   \
  __asm__ volatile(WGMMA(t, 32, from, (16, 17, 18, 19, 20))                    \
                   : HOLD(t, s0)                                               \
                   : FACTORS(from, a, weights))

#define multiply_64(t, s0, s1, from, a, weights)                               \
  __asm__ volatile(WGMMA(t, 64, from, (32, 33, 34, 35, 36))                    \
                   : HOLD(t, s0), HOLD(t, s1)                                  \
                   : FACTORS(from, a, weights))

#define multiply_96(t, s0, s1, s2, from, a, weights)                           \
  __asm__ volatile(WGMMA(t, 96, from, (48, 49, 50, 51, 52))                    \
                   : HOLD(t, s0), HOLD(t, s1), HOLD(t, s2)                     \
                   : FACTORS(from, a, weights))

#define multiply_128(t, s0, s1, s2, s3, from, a, weights)                      \
  __asm__ volatile(WGMMA(t, 128, from, (64, 65, 66, 67, 68))                   \
                   : HOLD(t, s0), HOLD(t, s1), HOLD(t, s2), HOLD(t, s3)        \
                   : FACTORS(from, a, weights))

#define multiply_160(t, s0, s1, s2, s3, s4, from, a, weights)                  \
  __asm__ volatile(WGMMA(t, 160, from, (80, 81, 82, 83, 84))                   \
                   : HOLD(t, s0), HOLD(t, s1), HOLD(t, s2), HOLD(t, s3),       \
                     HOLD(t, s4)                                               \
                   : FACTORS(from, a, weights))

#define multiply_192(t, s0, s1, s2, s3, s4, s5, from, a, weights)              \
  __asm__ volatile(WGMMA(t, 192, from, (96, 97, 98, 99, 100))                  \
                   : HOLD(t, s0), HOLD(t, s1), HOLD(t, s2), HOLD(t, s3),       \
                     HOLD(t, s4), HOLD(t, s5)                                  \
                   : FACTORS(from, a, weights))

#define multiply_224(t, s0, s1, s2, s3, s4, s5, s6, from, a, weights)          \
  __asm__ volatile(WGMMA(t, 224, from, (112, 113, 114, 115, 116))              \
                   : HOLD(t, s0), HOLD(t, s1), HOLD(t, s2), HOLD(t, s3),       \
                     HOLD(t, s4), HOLD(t, s5), HOLD(t, s6)                     \
                   : FACTORS(from, a, weights))

#define multiply_256(t, s0, s1, s2, s3, s4, s5, s6, s7, from, a, weights)      \
  __asm__ volatile(WGMMA(t, 256, from, (128, 129, 130, 131, 132))              \
                   : HOLD(t, s0), HOLD(t, s1), HOLD(t, s2), HOLD(t, s3),       \
                     HOLD(t, s4), HOLD(t, s5), HOLD(t, s6), HOLD(t, s7)        \
                   : FACTORS(from, a, weights))
