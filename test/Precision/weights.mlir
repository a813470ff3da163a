// RUN: convc-opt %s --precision-quantize-weights='bits=4 block=3' | FileCheck %s

// The blocks are 0..15 in steps of 1, and the lone 7.
// CHECK-LABEL: @floats
// CHECK: %[[CODES:.*]] = graph.constant dense<{{\[+}}0]], {{\[+}}6]], {{\[+}}15]], {{\[+}}0]]]]>
// CHECK: %[[TABLE:.*]] = graph.constant dense<{{\[+}}1.0{{.*}}], [0.0{{.*}}]], {{\[+}}-5.0{{.*}}], [7.0{{.*}}]]]>
// CHECK: %[[W:.*]] = graph.decode %[[CODES]], %[[TABLE]] <bits = 4, block = 3>
// CHECK: graph.conv2d %arg0, %[[W]]
func.func @floats(%x: tensor<1x4x2x2xf32>) -> tensor<1x1x2x2xf32> {
  %w = graph.constant dense<[[[[-5.0]], [[1.25]], [[10.0]], [[7.0]]]]> : tensor<1x4x1x1xf32>
  %y = graph.conv2d %x, %w : (tensor<1x4x2x2xf32>, tensor<1x4x1x1xf32>) -> tensor<1x1x2x2xf32>
  return %y : tensor<1x1x2x2xf32>
}

// CHECK-LABEL: @attribute_wins
// CHECK: graph.decode {{.*}} <bits = 8>
// CHECK-NOT: quantization
func.func @attribute_wins(%x: tensor<1x4x2x2xf32>) -> tensor<1x1x2x2xf32> {
  %w = graph.constant dense<1.0> : tensor<1x4x1x1xf32>
  %y = graph.conv2d %x, %w quantization <bits = 8> : (tensor<1x4x2x2xf32>, tensor<1x4x1x1xf32>) -> tensor<1x1x2x2xf32>
  return %y : tensor<1x1x2x2xf32>
}

// CHECK-LABEL: @integer
// CHECK: %[[W:.*]] = graph.constant dense<72> : tensor<1x4x1x1xi8>
// CHECK: graph.conv2d %arg0, %[[W]] zero_points [130, 2] {graph.tiling = {{.*}} -> tensor<1x1x2x2xi32>
// CHECK: graph.constant dense<2.5{{0+}}e-01>
func.func @integer(%q: tensor<1x4x2x2xui8>) -> tensor<1x1x2x2xf32> {
  %scale = graph.constant dense<0.5> : tensor<f32>
  %zero = graph.constant dense<130> : tensor<ui8>
  %codes = graph.constant dense<200> : tensor<1x4x1x1xui8>
  %x = graph.dequantize %q, %scale, %zero : (tensor<1x4x2x2xui8>, tensor<f32>, tensor<ui8>) -> tensor<1x4x2x2xf32>
  %w = graph.dequantize %codes, %scale, %zero : (tensor<1x4x1x1xui8>, tensor<f32>, tensor<ui8>) -> tensor<1x4x1x1xf32>
  %y = graph.conv2d %x, %w {graph.tiling = #graph.tiling<box = [1, 4, 2, 2], items = 4>}
      : (tensor<1x4x2x2xf32>, tensor<1x4x1x1xf32>) -> tensor<1x1x2x2xf32>
  return %y : tensor<1x1x2x2xf32>
}
