// RUN: convc-opt %s --graph-simplify --graph-fuse --graph-mark-exact --fusion-form-kernels --select \
// RUN:   | FileCheck %s

!heads = tensor<2x3x19x8xf32>
!columns = tensor<2x3x8x19xf32>
!scores = tensor<2x3x19x19xf32>

// The scale of the queries joins the bias, in the epilogue of the scores.
// CHECK-LABEL: @one_kernel
// CHECK: graph.kernel{{.*}} #schedule.attention<
// CHECK-NOT: graph.map
// CHECK: graph.contract
// CHECK: arith.mulf
// CHECK: arith.addf
// CHECK: graph.normalize softmax
// CHECK: graph.contract
// CHECK-NOT: graph.kernel
// CHECK: return
func.func @one_kernel(%q: !heads, %k: !columns, %v: !heads, %bias: tensor<19x19xf32>) -> !heads {
  %scale = graph.constant dense<0.5> : tensor<f32>
  %scaled = graph.binary mul %q, %scale : (!heads, tensor<f32>) -> !heads
  %s = graph.matmul %scaled, %k : (!heads, !columns) -> !scores
  %b = graph.binary add %s, %bias : (!scores, tensor<19x19xf32>) -> !scores
  %p = graph.normalize softmax %b axes [3] : (!scores) -> !scores
  %z = graph.unary nan_to_zero %p : !scores -> !scores
  %y = graph.matmul %z, %v : (!scores, !heads) -> !heads
  return %y : !heads
}

// CHECK-LABEL: @returned_weights
// CHECK-NOT: #schedule.attention
// CHECK: return
func.func @returned_weights(%q: !heads, %k: !columns, %v: !heads) -> (!heads, !scores) {
  %s = graph.matmul %q, %k : (!heads, !columns) -> !scores
  %p = graph.normalize softmax %s axes [3] : (!scores) -> !scores
  %y = graph.matmul %p, %v : (!scores, !heads) -> !heads
  return %y, %p : !heads, !scores
}

// CHECK-LABEL: @along_queries
// CHECK-NOT: #schedule.attention
// CHECK: return
func.func @along_queries(%q: !heads, %k: !columns, %v: !heads) -> !heads {
  %s = graph.matmul %q, %k : (!heads, !columns) -> !scores
  %p = graph.normalize softmax %s axes [2] : (!scores) -> !scores
  %y = graph.matmul %p, %v : (!scores, !heads) -> !heads
  return %y : !heads
}

// CHECK-LABEL: @changed_weights
// CHECK-NOT: #schedule.attention
// CHECK: return
func.func @changed_weights(%q: !heads, %k: !columns, %v: !heads) -> !heads {
  %s = graph.matmul %q, %k : (!heads, !columns) -> !scores
  %p = graph.normalize softmax %s axes [3] : (!scores) -> !scores
  %r = graph.unary sqrt %p : !scores -> !scores
  %y = graph.matmul %r, %v : (!scores, !heads) -> !heads
  return %y : !heads
}

// A map writes the keys with each one's elements side by side. The values
// already are.
// CHECK-LABEL: @mapped_operands
// CHECK: %[[KEYS:.*]] = graph.kernel
// CHECK: graph.transpose %[[KEYS]] [0, 1, 3, 2] in_place
// CHECK-NOT: in_place
// CHECK: #schedule.attention<
func.func @mapped_operands(%q: !heads, %x: !columns, %z: !heads) -> !heads {
  %k = graph.unary exp %x : !columns -> !columns
  %v = graph.unary exp %z : !heads -> !heads
  %s = graph.matmul %q, %k : (!heads, !columns) -> !scores
  %p = graph.normalize softmax %s axes [3] : (!scores) -> !scores
  %y = graph.matmul %p, %v : (!scores, !heads) -> !heads
  return %y : !heads
}
