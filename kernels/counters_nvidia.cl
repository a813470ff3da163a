// Counters at which work-groups meet, and a barrier for a work-group's first
// `items`, as inline PTX.

void signal_counter(global int *counter) {
  __asm__ volatile("red.release.gpu.global.add.s32 [%0], 1;"
                   :
                   : "l"(counter)
                   : "memory");
}

void await_counter(global int *counter, int count) {
  int seen;
  do {
    __asm__ volatile("ld.acquire.gpu.global.s32 %0, [%1];"
                     : "=r"(seen)
                     : "l"(counter)
                     : "memory");
  } while (seen < count);
}

#define barrier_of(items)                                                      \
  __asm__ volatile("bar.sync 1, " #items ";" ::: "memory")

int read_clock(void) {
  int nanoseconds;
  __asm__ volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(nanoseconds));
  return nanoseconds;
}
