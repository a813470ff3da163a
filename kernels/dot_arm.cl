// Adds four products of signed bytes, on Mali.
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_accumulate_int8 : enable
int dot4(int sum, char4 a, char4 b) { return arm_dot_acc(a, b, sum); }
