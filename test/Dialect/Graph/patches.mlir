// RUN: convc-opt %s --graph-simplify --split-input-file | FileCheck %s

// CHECK-LABEL: @patches
// CHECK: graph.transpose {{.*}} [0, 1, 3, 5, 2, 4]
// CHECK: graph.conv2d {{.*}} : (tensor<2x384x2x3xf32>, tensor<4x384x1x1xf32>)
func.func @patches(%x: tensor<2x3x16x48xf32>) -> tensor<2x4x2x3xf32> {
  %w = graph.constant dense<0.5> : tensor<4x3x8x16xf32>
  %y = graph.conv2d %x, %w strides [8, 16] : (tensor<2x3x16x48xf32>, tensor<4x3x8x16xf32>) -> tensor<2x4x2x3xf32>
  return %y : tensor<2x4x2x3xf32>
}

// -----

// CHECK-LABEL: @overlapping
// CHECK-NOT: graph.transpose
func.func @overlapping(%x: tensor<1x3x16x16xf32>) -> tensor<1x4x3x3xf32> {
  %w = graph.constant dense<0.5> : tensor<4x3x8x8xf32>
  %y = graph.conv2d %x, %w strides [4, 4] : (tensor<1x3x16x16xf32>, tensor<4x3x8x8xf32>) -> tensor<1x4x3x3xf32>
  return %y : tensor<1x4x3x3xf32>
}
