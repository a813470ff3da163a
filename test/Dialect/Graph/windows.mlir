// What lets a block of attention in shifted windows keep to five kernels.
// RUN: convc-opt %s --graph-simplify --graph-fuse --graph-sink-norms | FileCheck %s

!tokens = tensor<1x6x8xf32>
!weights = tensor<1x8x8xf32>

// CHECK-LABEL: @norm_joins_its_reader
// CHECK: %[[ROLLED:.*]] = graph.roll %arg0 axis 1 start 2
// CHECK: %[[NORM:.*]] = graph.normalize standard %[[ROLLED]] axes [2] with %arg1
// CHECK: graph.contract %[[NORM]]
func.func @norm_joins_its_reader(%x: !tokens, %scale: tensor<8xf32>, %w: !weights) -> !tokens {
  %a = graph.normalize standard %x axes [2] : (!tokens) -> !tokens
  %b = graph.binary mul %a, %scale : (!tokens, tensor<8xf32>) -> !tokens
  %end = graph.slice %b starts [0, 2, 0] steps [1, 1, 1] : !tokens -> tensor<1x4x8xf32>
  %start = graph.slice %b starts [0, 0, 0] steps [1, 1, 1] : !tokens -> tensor<1x2x8xf32>
  %c = graph.concat %end, %start axis 1 : (tensor<1x4x8xf32>, tensor<1x2x8xf32>) -> !tokens
  %y = graph.contract %c, %w : (!tokens, !weights) -> !tokens
  return %y : !tokens
}

// CHECK-LABEL: @scale_of_each_row
// CHECK: graph.normalize
// CHECK: graph.roll
func.func @scale_of_each_row(%x: !tokens, %scale: tensor<6x1xf32>, %w: !weights) -> !tokens {
  %a = graph.normalize standard %x axes [2] : (!tokens) -> !tokens
  %b = graph.binary mul %a, %scale : (!tokens, tensor<6x1xf32>) -> !tokens
  %c = graph.roll %b axis 1 start 2 : !tokens -> !tokens
  %y = graph.contract %c, %w : (!tokens, !weights) -> !tokens
  return %y : !tokens
}

// CHECK-LABEL: @residual_rolls_back
// CHECK: %[[BACK:.*]] = graph.roll %arg0 axis 1 start 4
// CHECK: graph.contract %arg0, %arg1 with %[[BACK]]
// CHECK: graph.roll {{.*}} start 2
// CHECK-NEXT: return
func.func @residual_rolls_back(%x: !tokens, %w: !weights) -> !tokens {
  %a = graph.contract %x, %w : (!tokens, !weights) -> !tokens
  %b = graph.roll %a axis 1 start 2 : !tokens -> !tokens
  %y = graph.binary add %b, %x : (!tokens, !tokens) -> !tokens
  return %y : !tokens
}

// CHECK-LABEL: @projections_merge
// CHECK: %[[BOTH:.*]] = graph.contract %arg0, {{.*}} -> tensor<1x6x16xf32>
// CHECK-DAG: %[[Q:.*]] = graph.slice %[[BOTH]] starts [0, 0, 0]
// CHECK-DAG: %[[K:.*]] = graph.slice %[[BOTH]] starts [0, 0, 8]
// CHECK: graph.contract %[[Q]], %[[K]]
func.func @projections_merge(%x: !tokens) -> tensor<1x6x6xf32> {
  %wq = graph.constant dense<1.0> : !weights
  %q = graph.contract %x, %wq : (!tokens, !weights) -> !tokens
  %wk = graph.constant dense<2.0> : !weights
  %bias = graph.constant dense<3.0> : tensor<8xf32>
  %p = graph.contract %x, %wk : (!tokens, !weights) -> !tokens
  %k = graph.binary add %p, %bias : (!tokens, tensor<8xf32>) -> !tokens
  %y = graph.contract %q, %k : (!tokens, !tokens) -> tensor<1x6x6xf32>
  return %y : tensor<1x6x6xf32>
}
