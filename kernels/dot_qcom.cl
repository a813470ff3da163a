// Adds four products of signed bytes, on Adreno. The instruction's second
// factor is unsigned, so `a` gains 128. The product that takes it back is of
// weights alone, and so is shared by all the pixels of a tile.
#pragma OPENCL EXTENSION cl_qcom_dot_product8 : enable
int dot4(int sum, char4 a, char4 b) {
  return qcom_dot8_acc(as_uint(b), as_uint(a) ^ 0x80808080u, sum) -
         qcom_dot8_acc(as_uint(b), 0x80808080u, 0);
}
