// Subgroups of 16 on cl_khr_subgroups, which cannot ask for that size.
#pragma OPENCL EXTENSION cl_khr_subgroups : enable

#define SUBGROUP_KERNEL
#define SUBGROUP_SETUP(items)

#define subgroup_id() get_sub_group_id()
#define subgroup_lane() get_sub_group_local_id()
// Every lane asks for the same one.
#define subgroup_shuffle(value, lane) sub_group_broadcast(value, lane)

#define block_load_float(from) (from)[subgroup_lane()]
#define block_store_float(to, value) (to)[subgroup_lane()] = (value)
#define block_load_half block_load_float
#define block_store_half block_store_float

__attribute__((reqd_work_group_size(64, 1, 1))) kernel void
check_subgroups(global int *passed) {
  passed[get_local_id(0)] = get_sub_group_size() == 16;
}
