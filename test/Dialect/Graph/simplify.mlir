// RUN: convc-opt %s --graph-simplify | FileCheck %s

// The scale is 4 / sqrt(3 + 1) = 2, and the shift is 1 - 5 * 2.
// CHECK-LABEL: @batch_norm
// CHECK-DAG: %[[W:.*]] = graph.constant dense<6.0{{.*}}> : tensor<2x2x1x1xf32>
// CHECK-DAG: %[[B:.*]] = graph.constant dense<-9.0{{.*}}> : tensor<2xf32>
// CHECK: %[[Y:.*]] = graph.conv2d %arg0, %[[W]], %[[B]]
// CHECK-NEXT: return %[[Y]]
func.func @batch_norm(%x: tensor<1x2x4x4xf32>) -> tensor<1x2x4x4xf32> {
  %w = graph.constant dense<3.0> : tensor<2x2x1x1xf32>
  %scale = graph.constant dense<4.0> : tensor<2xf32>
  %bias = graph.constant dense<1.0> : tensor<2xf32>
  %mean = graph.constant dense<5.0> : tensor<2xf32>
  %variance = graph.constant dense<3.0> : tensor<2xf32>
  %c = graph.conv2d %x, %w : (tensor<1x2x4x4xf32>, tensor<2x2x1x1xf32>) -> tensor<1x2x4x4xf32>
  %y = graph.batch_norm %c, %scale, %bias, %mean, %variance epsilon 1.0
      : (tensor<1x2x4x4xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<1x2x4x4xf32>
  return %y : tensor<1x2x4x4xf32>
}

// A vector broadcasts along columns, even if it is as long as the channels.
// CHECK-LABEL: @not_per_channel
// CHECK: graph.binary mul
func.func @not_per_channel(%x: tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32> {
  %w = graph.constant dense<3.0> : tensor<2x2x1x1xf32>
  %s = graph.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %c = graph.conv2d %x, %w : (tensor<1x2x2x2xf32>, tensor<2x2x1x1xf32>) -> tensor<1x2x2x2xf32>
  %y = graph.binary mul %c, %s : (tensor<1x2x2x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  return %y : tensor<1x2x2x2xf32>
}

// CHECK-LABEL: @constants
// CHECK-NEXT: graph.constant dense<{{\[}}[0.0{{.*}}, 3.0{{.*}}], [2.0{{.*}}, 0.0{{.*}}]]>
// CHECK-NEXT: return
func.func @constants() -> tensor<2x2xf32> {
  %a = graph.constant dense<[[-1.0, 2.0], [3.0, -4.0]]> : tensor<2x2xf32>
  %b = graph.transpose %a [1, 0] : tensor<2x2xf32> -> tensor<2x2xf32>
  %c = graph.unary relu %b : tensor<2x2xf32> -> tensor<2x2xf32>
  return %c : tensor<2x2xf32>
}

// Neither result fits a double on the way.
// CHECK-LABEL: @integers_are_exact
// CHECK-DAG: graph.constant dense<9007199254740993> : tensor<i64>
// CHECK-DAG: graph.constant dense<1> : tensor<i32>
func.func @integers_are_exact() -> (tensor<i64>, tensor<i32>) {
  %a = graph.constant dense<9007199254740992> : tensor<i64>
  %b = graph.constant dense<1> : tensor<i64>
  %sum = graph.binary add %a, %b : (tensor<i64>, tensor<i64>) -> tensor<i64>
  %c = graph.constant dense<2147483647> : tensor<i32>
  %wrapped = graph.binary mul %c, %c : (tensor<i32>, tensor<i32>) -> tensor<i32>
  return %sum, %wrapped : tensor<i64>, tensor<i32>
}

// Folding treats a NaN as a kernel does.
// CHECK-LABEL: @nan_is_skipped
// CHECK-DAG: graph.constant dense<[0.0{{.*}}, 2.0{{.*}}]> : tensor<2xf32>
// CHECK-DAG: graph.constant dense<2.0{{.*}}> : tensor<f32>
func.func @nan_is_skipped() -> (tensor<2xf32>, tensor<f32>) {
  %x = graph.constant dense<[0x7FC00000, 2.0]> : tensor<2xf32>
  %r = graph.unary relu %x : tensor<2xf32> -> tensor<2xf32>
  %m = graph.reduce max %x axes [0] : (tensor<2xf32>) -> tensor<f32>
  return %r, %m : tensor<2xf32>, tensor<f32>
}

// CHECK-LABEL: @empty_product
// CHECK-NEXT: return %arg0
func.func @empty_product(%x: tensor<2x2x2xf32>) -> tensor<2x2x2xf32> {
  %e = graph.slice %x starts [0, 0, 0] steps [1, 1, 1] : tensor<2x2x2xf32> -> tensor<0x2x2xf32>
  %m = graph.matmul %e, %e : (tensor<0x2x2xf32>, tensor<0x2x2xf32>) -> tensor<0x2x2xf32>
  %y = graph.concat %x, %m axis 0 : (tensor<2x2x2xf32>, tensor<0x2x2xf32>) -> tensor<2x2x2xf32>
  return %y : tensor<2x2x2xf32>
}

// CHECK-LABEL: @channels_last_with_pad
// CHECK-NOT: graph.pad
// CHECK: graph.conv2d {{.*}} pads [0, 1, 2, 1] : (tensor<1x2x4x4xf32>, tensor<5x2x3x3xf32>)
// CHECK-NEXT: graph.transpose {{.*}} [0, 2, 3, 1]
func.func @channels_last_with_pad(%x: tensor<1x4x4x2xf32>, %w: tensor<5x3x3x2xf32>) -> tensor<1x4x4x5xf32> {
  %p = graph.pad %x low [0, 0, 1, 0] high [0, 2, 1, 0] : tensor<1x4x4x2xf32> -> tensor<1x6x6x2xf32>
  %y = graph.conv2d %p, %w layout nhwc : (tensor<1x6x6x2xf32>, tensor<5x3x3x2xf32>) -> tensor<1x4x4x5xf32>
  return %y : tensor<1x4x4x5xf32>
}

// CHECK-LABEL: @batched_matmul
// CHECK-NEXT: %[[COLUMNS:.*]] = graph.transpose %arg1 [0, 2, 1]
// CHECK-NEXT: %[[Y:.*]] = graph.contract %arg0, %[[COLUMNS]] : (tensor<2x3x4xf32>, tensor<2x5x4xf32>)
// CHECK-NEXT: return %[[Y]]
func.func @batched_matmul(%a: tensor<2x3x4xf32>, %b: tensor<2x4x5xf32>) -> tensor<2x3x5xf32> {
  %y = graph.matmul %a, %b : (tensor<2x3x4xf32>, tensor<2x4x5xf32>) -> tensor<2x3x5xf32>
  return %y : tensor<2x3x5xf32>
}

// Where every batch has the same weights, the batches are more rows.
// CHECK-LABEL: @shared_matmul
// CHECK-NOT: graph.conv2d
// CHECK: graph.contract {{.*}} : (tensor<1x6x4xf32>, tensor<1x5x4xf32>) -> tensor<1x6x5xf32>
// CHECK-NOT: graph.conv2d
func.func @shared_matmul(%a: tensor<2x3x4xf32>) -> tensor<2x3x5xf32> {
  %w = graph.constant dense<1.0> : tensor<4x5xf32>
  %y = graph.matmul %a, %w : (tensor<2x3x4xf32>, tensor<4x5xf32>) -> tensor<2x3x5xf32>
  return %y : tensor<2x3x5xf32>
}

// CHECK-LABEL: @global_pool
// CHECK: graph.reduce mean %arg0 axes [2, 3] keep
func.func @global_pool(%x: tensor<1x2x7x7xf32>) -> tensor<1x2x1x1xf32> {
  %y = graph.pool2d mean %x size [7, 7] : (tensor<1x2x7x7xf32>) -> tensor<1x2x1x1xf32>
  return %y : tensor<1x2x1x1xf32>
}

// CHECK-LABEL: @growing_concat
// CHECK: %[[AB:.*]] = graph.concat %arg0, %arg1 axis 0
// CHECK: graph.concat %[[AB]], %arg2 axis 0
func.func @growing_concat(%a: tensor<1xf32>, %b: tensor<1xf32>, %c: tensor<1xf32>) -> (tensor<2xf32>, tensor<3xf32>) {
  %ab = graph.concat %a, %b axis 0 : (tensor<1xf32>, tensor<1xf32>) -> tensor<2xf32>
  %abc = graph.concat %a, %b, %c axis 0 : (tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<3xf32>
  return %ab, %abc : tensor<2xf32>, tensor<3xf32>
}

// CHECK-LABEL: @channels_stay_first
// CHECK: graph.binary mul %arg0, %{{.*}} : (tensor<1x2x3x3xf32>, tensor<1x2x1x1xf32>)
// CHECK-NEXT: graph.concat %{{.*}}, %arg0 axis 1
// CHECK-NEXT: graph.transpose
func.func @channels_stay_first(%x: tensor<1x2x3x3xf32>) -> tensor<1x3x3x4xf32> {
  %t = graph.transpose %x [0, 2, 3, 1] : tensor<1x2x3x3xf32> -> tensor<1x3x3x2xf32>
  %s = graph.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %m = graph.binary mul %t, %s : (tensor<1x3x3x2xf32>, tensor<2xf32>) -> tensor<1x3x3x2xf32>
  %y = graph.concat %m, %t axis 3 : (tensor<1x3x3x2xf32>, tensor<1x3x3x2xf32>) -> tensor<1x3x3x4xf32>
  return %y : tensor<1x3x3x4xf32>
}

// CHECK-LABEL: @codes_are_joined
// CHECK: %[[Q:.*]] = graph.quantize %arg1
// CHECK-NEXT: graph.concat %arg0, %[[Q]] axis 0 : (tensor<2xi8>, tensor<2xi8>)
func.func @codes_are_joined(%q: tensor<2xi8>, %x: tensor<2xf32>) -> tensor<4xi8> {
  %scale = graph.constant dense<0.5> : tensor<f32>
  %zero = graph.constant dense<3> : tensor<i8>
  %d = graph.dequantize %q, %scale, %zero : (tensor<2xi8>, tensor<f32>, tensor<i8>) -> tensor<2xf32>
  %c = graph.concat %d, %x axis 0 : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  %y = graph.quantize %c, %scale, %zero : (tensor<4xf32>, tensor<f32>, tensor<i8>) -> tensor<4xi8>
  return %y : tensor<4xi8>
}

// A scale in the weights would round in another order, and a remainder magnifies that.
// CHECK-LABEL: @scale_before_remainder
// CHECK: graph.conv2d
// CHECK-NEXT: graph.binary mul
func.func @scale_before_remainder(%x: tensor<1x1x2x2xf32>) -> tensor<1x1x2x2xf32> {
  %w = graph.constant dense<0.3> : tensor<1x1x1x1xf32>
  %s = graph.constant dense<7.0> : tensor<f32>
  %c = graph.conv2d %x, %w : (tensor<1x1x2x2xf32>, tensor<1x1x1x1xf32>) -> tensor<1x1x2x2xf32>
  %m = graph.binary mul %c, %s : (tensor<1x1x2x2xf32>, tensor<f32>) -> tensor<1x1x2x2xf32>
  %y = graph.binary rem %m, %s : (tensor<1x1x2x2xf32>, tensor<f32>) -> tensor<1x1x2x2xf32>
  return %y : tensor<1x1x2x2xf32>
}
