// Dot products with every mix of signs, against plain arithmetic.
__attribute__((reqd_work_group_size(16, 1, 1))) kernel void
check_dot_product(global int *passed) {
  int lane = get_local_id(0);
  char4 a = as_char4(0x9e3779b9u * (lane + 1)),
        b = as_char4(0x85ebca6bu * lane);
  int4 products = convert_int4(a) * convert_int4(b);
  passed[lane] =
      dot4(7, a, b) == 7 + products.x + products.y + products.z + products.w;
}
