// Adds four products of signed bytes, in one PTX instruction.
int dot4(int sum, char4 a, char4 b) {
  __asm__("dp4a.s32.s32 %0, %1, %2, %0;"
          : "+r"(sum)
          : "r"(as_int(a)), "r"(as_int(b)));
  return sum;
}
