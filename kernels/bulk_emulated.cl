// bulk_nvidia.cl, with copies that are complete as soon as they start.

#define expect_copies(signal, count)
#define await_bulk(signal, round) barrier(CLK_LOCAL_MEM_FENCE)

void describe_matrix(global void *map, global const void *first, int rows,
                     int bytes, long pitch, int box_rows) {
  *(global int4 *)map = (int4)(rows, bytes / 16, pitch / 16, box_rows);
}

__attribute__((noinline)) void copy_bulk(local void *signal, local void *to,
                                         global const void *from, int bytes) {
  for (int i = 0; i < bytes / 16; ++i)
    ((local int4 *)to)[i] = ((global const int4 *)from)[i];
}

__attribute__((noinline)) void copy_box(local void *signal, local void *to,
                                        global const void *first,
                                        global const void *map, int row,
                                        int byte, int rows) {
  int4 matrix = *(global const int4 *)map;
  for (int i = 0; i < matrix.w * 8; ++i) {
    int y = row + i / 8, x = byte / 16 + i % 8;
    ((local int4 *)to)[i ^ i / 8 % 8] =
        y < matrix.x && x < matrix.y
            ? ((global const int4 *)first)[y * matrix.z + x]
            : (int4)(0);
  }
}
