// The counters of counters_nvidia.cl, for a device whose work-groups see each
// other's writes after a fence, as those of a CPU do.

void signal_counter(global int *counter) {
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  atomic_inc(counter);
}

void await_counter(global int *counter, int count) {
  while (atomic_add(counter, 0) < count)
    ;
  mem_fence(CLK_GLOBAL_MEM_FENCE);
}

// OpenCL C has no clock.
#define read_clock() 0
