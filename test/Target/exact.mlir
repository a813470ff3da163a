// RUN: rm -rf %t && convc compile %s --target generic -o %t.plan --dump-dir %t
// RUN: cat %t/*.cl | FileCheck %s
// RUN: rm -rf %t && convc compile %s --target adreno -o %t.plan --dump-dir %t
// RUN: cat %t/*.cl | FileCheck %s --implicit-check-not='fma('

// A CPU's quotients are right without help, so no run on one shows a lost mark.
// Here the divisor's sign comes from a map of its own.
// CHECK: kernel void
// CHECK: floor(exact_divf4(
func.func @main(%a: tensor<8x16xf32>, %b: tensor<16xf32>) -> tensor<8x16xf32> {
  %c = graph.unary neg %a : tensor<8x16xf32> -> tensor<8x16xf32>
  %d = graph.unary neg %b : tensor<16xf32> -> tensor<16xf32>
  %q = graph.binary div %c, %d : (tensor<8x16xf32>, tensor<16xf32>) -> tensor<8x16xf32>
  %y = graph.unary floor %q : tensor<8x16xf32> -> tensor<8x16xf32>
  return %y : tensor<8x16xf32>
}
