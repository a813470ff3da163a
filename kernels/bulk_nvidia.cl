// The bulk copies of NVIDIA's compute capability 9.0, as inline PTX. They come
// with warpgroup_nvidia.cl, whose macros they use.

#define SHARED(pointer) "r"((uint)(size_t)(pointer))

void expect_copies(local void *signal, int count) {
  __asm__ volatile("mbarrier.init.shared::cta.b64 [%0], %1;\n"
                   "fence.proxy.async.shared::cta;"
                   :
                   : SHARED(signal), "r"(count)
                   : "memory");
}

#define REPLACE(field, bits, value)                                            \
  SM_90A("tensormap.replace.tile." field ".global.b1024.b" #bits               \
         " [%0], " value)

// Only CUDA makes a tensor map on the host, so the first run makes it here. A
// map begins with its address, which tells a later run that it still holds.
void describe_matrix(global void *map, global const void *first, int rows,
                     int bytes, long pitch, int box_rows) {
  if (*(global const ulong *)map == (ulong)first)
    return;
  // clang-format off
  __asm__ volatile(
      REPLACE("global_address", 64, "%1") REPLACE("rank", 32, "1")
      REPLACE("global_dim", 32, "0, %3") REPLACE("global_dim", 32, "1, %2")
      REPLACE("global_stride", 64, "0, %4")
      REPLACE("box_dim", 32, "0, 128") REPLACE("box_dim", 32, "1, %5")
      REPLACE("element_stride", 32, "0, 1") REPLACE("element_stride", 32, "1, 1")
      REPLACE("elemtype", 32, "0") REPLACE("interleave_layout", 32, "0")
      REPLACE("swizzle_mode", 32, "3") REPLACE("fill_mode", 32, "0")
      SM_90A("fence.proxy.tensormap::generic.release.gpu")
      SM_90A("fence.proxy.tensormap::generic.acquire.gpu [%0], 128")
      :
      : "l"(map), "l"(first), "r"(rows), "r"(bytes), "l"(pitch), "r"(box_rows)
      : "memory");
  // clang-format on
}

// The prefetch works round NVIDIA's assembler, which may drop the upper half of
// an address that only a bulk copy uses.
#define EXPECT                                                                 \
  "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;\n"                   \
  "prefetch.global.L2 [%3];\n"
#define TO_SHARED ".shared::cluster.global.mbarrier::complete_tx::bytes "

void copy_bulk(local void *signal, local void *to, global const void *from,
               int bytes) {
  __asm__ volatile(EXPECT "cp.async.bulk" TO_SHARED "[%2], [%3], %1, [%0];"
                   :
                   : SHARED(signal), "r"(bytes), SHARED(to), "l"(from)
                   : "memory");
}

void copy_box(local void *signal, local void *to, global const void *first,
              global const void *map, int row, int byte, int rows) {
  __asm__ volatile(EXPECT "cp.async.bulk.tensor.2d" TO_SHARED
                          "[%2], [%3, {%4, %5}], [%0];"
                   :
                   : SHARED(signal), "r"(rows * 128), SHARED(to), "l"(map),
                     "r"(byte), "r"(row)
                   : "memory");
}

void await_bulk(local void *signal, int round) {
  __asm__ volatile("{ .reg .pred done; again:\n"
                   "mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
                   "@!done bra again; }"
                   :
                   : SHARED(signal), "r"(round & 1)
                   : "memory");
}
